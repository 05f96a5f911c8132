from app.orders import app


def test_a_name_is_required():
    assert app.test_client().get("/orders").status_code == 400
