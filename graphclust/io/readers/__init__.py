"""Users' own data: `files`, `table` and `pyg`, and the readers behind them."""
