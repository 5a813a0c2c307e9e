"""All that a person reads. Each subject has a module that words it, in lines and `Table`s for any medium."""
