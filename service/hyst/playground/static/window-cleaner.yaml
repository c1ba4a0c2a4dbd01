# A model-written starter schema.
description: A window cleaning company
locale: en-GB
timezone: Europe/London
slots:
  - name: address
    type: text
    description: The street address
    examples: [12 Mill Lane]
  - name: windows
    type: count
    description: The number of windows
  - name: height
    type: number
    description: The building's height in metres
  - name: visit_date
    type: date
    description: The day of the visit
  - name: arrival_time
    type: time_range
    description: When the cleaner can arrive
intents:
  - name: get_quote
    description: Ask what cleaning would cost
    required: [windows, height]
  - name: book_visit
    description: Book a cleaner's visit
    required: [address, visit_date]
