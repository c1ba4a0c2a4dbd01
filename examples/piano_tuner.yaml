description: A piano tuner's booking line
locale: en-GB
timezone: Europe/London
slots:
  - {name: customer_name, type: person, description: The customer's name}
  - {name: phone_number, type: phone, description: The phone number to call back}
  - {name: visit_date, type: date, description: The day of the visit}
  - {name: piano_type, type: category, values: [upright, grand], description: The kind of piano}
  - {name: booking_reference, type: identifier, mask: AA9999, description: The booking reference}
intents:
  - name: book_tuning
    description: Book a piano tuning
    required: [customer_name, phone_number, visit_date, piano_type]
  - name: cancel_visit
    description: Cancel a visit
    required: [booking_reference]
