"""The coordinator process: which page goes to which worker, and when a request may start."""
