start: http://shop.test/1?key=${env.SHOP_KEY}
each: li
next: a.next
key: name
fields: {name: a, seen: {css: time, type: date}}
detail: {link: a, fields: {price: {css: b, type: number}}}
