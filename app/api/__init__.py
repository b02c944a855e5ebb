"""The JSON API. Its views parse requests and format responses, and hold no rules."""
