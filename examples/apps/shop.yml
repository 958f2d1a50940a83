webhook:
  callback_url: http://127.0.0.1:9000/
  secret_token: env:WEBHOOK_SECRET
schedule:
  - { to: 1d, interval: '* * * * *' }   # every minute on a link's first day
  - { interval: '0 * * * *' }           # hourly from then on
conditions:
  - { condition: broken, failures: 3 }
  - { condition: recovered }
  - { linkRegex: '/products/', condition: 'prices:price_dropped', selector: .price }
