"""One module for each input format. `app.importers.registry` lists them."""
