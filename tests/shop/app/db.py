import psycopg

DB_PASSWORD = "w7Kq2vXp9Lm4"


def connect() -> psycopg.Connection:
    return psycopg.connect(dbname="shop", user="shop", password=DB_PASSWORD)
