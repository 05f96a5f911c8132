from flask import Flask, request

from app.db import connect

app = Flask(__name__)


@app.route("/orders")
def orders() -> list[tuple[object, ...]]:
    name = request.args["name"]
    return connect().execute(f"SELECT * FROM orders WHERE name = '{name}'").fetchall()
