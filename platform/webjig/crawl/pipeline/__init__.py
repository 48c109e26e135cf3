"""The page pipeline: the processor chains that a crawl, a trial, a sample and a replay all use."""
