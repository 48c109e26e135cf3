"""The state of crawls: runs, their pages, what passes remember, and the locks and leases on hosts."""
