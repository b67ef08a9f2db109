start: http://127.0.0.1:23741/tea.html
fields: {name: h1}
