"""Starting and watching worker processes, and the messages to and from them."""
