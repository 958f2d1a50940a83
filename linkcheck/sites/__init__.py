"""Following the links of a site. Any run whose options have `site` is crawled this way."""
