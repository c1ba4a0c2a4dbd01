# Describe your business, or paste a schema.
# Types: text, category, boolean, count,
# number, money, date, time, time_range,
# duration, person, phone, email, identifier.
description: My business
locale: en-GB
timezone: Europe/London
slots:
  - name: customer_name
    type: person
    description: The customer's name
intents:
  - name: make_booking
    description: Make a booking
    required: [customer_name]
