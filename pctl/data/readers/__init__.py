"""One module for each kind of input. Each turns a piece of it into compact chunks of rows."""
