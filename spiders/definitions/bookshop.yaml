start: http://localhost:8000/
follow: [a.book, a.next]
pages:
  - match: /books/
    fields:
      title: h1
      author: .author
      price: .price
      subjects: {each: .subjects li}
    key: title
