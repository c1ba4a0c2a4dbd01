description: A guided tour's booking line
locale: en-GB
timezone: Europe/London
slots:
  - {name: tour_date, type: date, description: The day of the tour}
  - {name: party_size, type: count, description: How many people are coming}
  - {name: phone, type: phone, description: The customer's phone number}
intents:
  - {name: book_tour, description: Book a tour, required: [tour_date, party_size, phone]}
  - {name: cancel_tour, description: Cancel a booking}
