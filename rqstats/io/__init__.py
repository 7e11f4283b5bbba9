"""Reading users' files, and writing files and folders whole."""
