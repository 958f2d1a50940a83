"""libcurl behind the private-address guard. Every byte that linkcheck sends goes through here."""
