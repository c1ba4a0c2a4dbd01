import subprocess
import sys

import hyst
import hyst.client


def test_the_client_loads_no_server_and_no_model_runtime():
    code = "import sys, hyst; hyst.Client, hyst.AsyncClient; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "httpx" in loaded
    assert not {"fastapi", "numpy", "onnxruntime", "pydantic", "redis", "torch"} & set(loaded)


def test_the_public_names():
    form_names = {"Form", "Identifier", "Money", "Person", "Phone", "SlotOptions"}
    assert set(hyst.__all__) == {*hyst.client.__all__, "Conversation", *form_names}
    assert all(getattr(hyst, name).__name__ == name for name in hyst.__all__)
    assert not hasattr(hyst, "Clint")


def test_both_clients_have_the_same_methods():
    def list_public_methods(class_):
        return {name for name in dir(class_) if name[0] != "_" and callable(getattr(class_, name))}

    assert list_public_methods(hyst.Client) == list_public_methods(hyst.AsyncClient)
    assert list_public_methods(hyst.Session) == list_public_methods(hyst.AsyncSession)
