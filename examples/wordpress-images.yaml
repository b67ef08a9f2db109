# Every image of the media library, which needs a login and shows more at the press of a button.
args: {site: null, user: admin}
login:
  url: ${site}/wp-login.php
  form: {log: "${user}", pwd: "${env.WORDPRESS_PASSWORD}"}
  check: "#wp-admin-bar-logout"
settings: {ROBOTSTXT_OBEY: false}  # WordPress keeps robots out of /wp-admin/, and this site is yours.
start: ${site}/wp-admin/upload.php?mode=grid
each: li.attachment
next: {click: button.load-more}
key: id
fields:
  id: {xpath: "@data-id", type: integer}
  title: "@aria-label"
  image: {css: img, type: url}
