<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
  <url><loc>https://example.com/</loc><lastmod>2026-03-01</lastmod></url>
  <url><loc>https://example.com/search?q=café&amp;page=2</loc><lastmod>2026-02-11</lastmod></url>
  <url><loc>https://example.com/no-such-page</loc><lastmod>2019-07-30</lastmod></url>
</urlset>
