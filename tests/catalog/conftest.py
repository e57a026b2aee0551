from support.lakehouse import engine

__all__ = ["engine"]
