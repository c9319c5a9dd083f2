"""Laws: what testing shows about an operation, whatever it is called and whoever wrote it."""
