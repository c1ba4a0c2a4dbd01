# A model-written starter schema.
description: A recording studio's desk
locale: en-US
timezone: America/Chicago
slots:
  - name: session_date
    type: date
    description: The day of the session
  - name: session_length
    type: duration
    description: How long the session lasts
  - name: engineer
    type: boolean
    description: Whether an engineer is needed
  - name: budget
    type: money
    description: The most they want to spend
  - name: email
    type: email
    description: The customer's email address
  - name: booking_code
    type: identifier
    mask: AA-9999
    description: The booking reference
intents:
  - name: book_session
    description: Book a recording session
    required: [session_date, session_length,
      engineer, email]
  - name: cancel_session
    description: Cancel a booked session
    required: [booking_code]
