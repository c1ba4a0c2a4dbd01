import subprocess
import sys

from hyst_testing.servers import create_environment


def test_torch_s_idle_threads_soon_give_up_their_cores():
    env = create_environment(OMP_DISPLAY_ENV="verbose")
    env.pop("GOMP_SPINCOUNT", None)
    command = [sys.executable, "-c", "import hyst_training.fit"]
    result = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    assert "GOMP_SPINCOUNT = '3000'" in result.stderr
