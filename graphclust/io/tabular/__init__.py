"""Users' tables: their cells, their ids, and their encoding as features."""
