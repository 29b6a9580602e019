"""An operator's packages and languages, on workers that share nothing but PostgreSQL and Redis."""

import contextlib
import shutil
import subprocess

import pytest

from tests.support.cluster import Cluster
from tests.support.programs import write_files, write_starter
from tests.support.sandboxes import needs_sandbox
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900), needs_sandbox]

SECONDS_TO_INSTALL = 600
TRAINING = """
import pickle, numpy, onnx
from onnx import helper, numpy_helper
from sklearn.tree import DecisionTreeRegressor

points = numpy.arange(51, dtype="float32").reshape(-1, 1)
pickle.dump(DecisionTreeRegressor().fit(points, points.ravel()), open("tree.pickle", "wb"))
ends = [helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, [None, 1]) for x in "xy"]
weights = numpy_helper.from_array(numpy.ones((1, 1), "float32"), "w")
node = helper.make_node("MatMul", ["x", "w"], ["y"])
graph = helper.make_graph([node], "policy", ends[:1], ends[1:], [weights])
opsets = [helper.make_opsetid("", 13)]
onnx.save(helper.make_model(graph, ir_version=8, opset_imports=opsets), "policy.onnx")
"""
BOT = """
import pickle, numpy, onnxruntime
from unoarena import Bot

class Learnt(Bot):
    @classmethod
    def setup(cls):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        cls.network = onnxruntime.InferenceSession("policy.onnx", options)
        cls.tree = pickle.load(open("tree.pickle", "rb"))

    def play(self, view):
        points = numpy.array([[card.points] for card in view.playable], "float32")
        return view.playable[self.tree.predict(self.network.run(None, {"x": points})[0]).argmax()]
"""


@pytest.fixture
def cluster(postgres, redis_server, tmp_path):
    urls = {
        "UNOARENA_DATABASE_URL": postgres.new_database(),
        "UNOARENA_BROKER_URL": redis_server.new_database(),
    }
    with contextlib.closing(Cluster(tmp_path, urls, workers=0)) as made:
        yield made
    for log in tmp_path.glob("*.log"):
        assert "Traceback" not in log.read_text(), log.read_text()


def add_worker(cluster, tools, **variables):
    path = cluster.folder / f"path-{len(cluster.members)}"
    path.mkdir()
    for tool in ("bwrap", "ldd", *tools):
        (path / tool).symlink_to(shutil.which(tool))
    usual, cluster.environment = cluster.environment, cluster.environment | variables
    cluster.environment["PATH"] = str(path)
    worker = cluster.add("worker", SECONDS_TO_INSTALL)
    cluster.environment = usual
    return worker


def test_each_upload_plays_on_the_workers_that_have_what_it_needs(cluster):
    def has(kind):
        return {each.name for each in getattr(cluster.admin.get_environment(), kind)}

    in_c, in_go = (write_starter(cluster.folder / each, each) for each in ("c", "go"))
    needs = {"bot.py": BOT, "requirements.txt": "scikit-learn>=1.5\nonnxruntime"}
    learnt = write_files(cluster.folder / "learnt", needs)
    add_worker(cluster, ["gcc"])
    wait_for(lambda: has("languages"))
    assert "has no Go. It takes python, c." in cluster.run("submit", in_go, ok=False).stderr
    refused = cluster.run("submit", learnt, ok=False).stderr
    assert "asks for: scikit-learn, onnxruntime" in refused
    assert "operator can add it" in refused

    (wanted := cluster.folder / "wanted.txt").write_text("scikit-learn\nonnxruntime\nonnx\n")
    # Compiling every module of the packages would be much of this test's time.
    equipped = add_worker(
        cluster, ["go"], UNOARENA_SANDBOX_REQUIREMENTS=str(wanted), PIP_COMPILE="no"
    )
    wait_for(lambda: has("packages") >= {"scikit-learn", "onnxruntime", "numpy", "grpcio"})
    (python,) = equipped.data_dir.glob("sandbox-environments/*/bin/python")
    subprocess.run([python, "-c", TRAINING], cwd=learnt, check=True)
    for bot in (learnt, in_c, in_go):
        assert "passed" in cluster.run("submit", bot).stdout
    done = cluster.play(["admin/learnt", "admin/go", "greedy"], games=10)
    assert (done.games, done.walkovers, sum(x.strikes for x in done.standings)) == (30, 0, 0)

    equipped.stop()
    name = cluster.create(["admin/learnt", "admin/c"])
    wait_for(
        lambda: (
            cluster.admin.get_tournament(name).waiting_for
            == "the operator: a worker that has onnxruntime, scikit-learn"
        )
    )
    cluster.environment["UNOARENA_SANDBOX_REQUIREMENTS"] = str(wanted)
    equipped.start()
    assert cluster.finish(name).walkovers == 0
    assert equipped.log.read_text().count("Installing the packages") == 1
