# A model-written starter schema.
description: A bakery's order line
locale: en-GB
timezone: Europe/London
slots:
  - name: flavour
    type: category
    description: The flavour of the cake
    values: [chocolate, lemon, vanilla]
  - name: servings
    type: count
    description: How many people it serves
  - name: pickup_date
    type: date
    description: The day of collection
  - name: pickup_time
    type: time
    description: The time of collection
  - name: allergies
    type: text
    multiple: true
    description: Food allergies
    examples: [nuts, gluten, eggs]
  - name: customer_name
    type: person
    description: The customer's name
  - name: phone
    type: phone
    description: A contact phone number
intents:
  - name: order_cake
    description: Order a cake
    required: [flavour, servings, pickup_date,
      pickup_time, customer_name, phone]
  - name: cancel_order
    description: Cancel an order
    required: [customer_name]
