"""Data whose causes are known, and scores of a result against them."""
