"""The Hodge decomposition of results (Jiang, Lim, Yao and Ye, 2011)."""
