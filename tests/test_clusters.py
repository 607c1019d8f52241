import os
import re
import shlex
import shutil
import socket
import stat
import subprocess
import time
from pathlib import Path

import dask.config
import psutil
import pytest
from distributed import Client, LocalCluster, Security, get_task_stream
from support import ROOT, cli, program

import uhdsra
from uhdsra.compute.dispatch import PATIENCE, run_task, workers_with
from uhdsra.compute.profile import JobShape, Profile, read_profile
from uhdsra.compute.slurm import make_job


def test_our_clusters_are_private(breeds, tmp_path):
    with uhdsra.connect(workers=1) as client:
        address, security = client.scheduler.address, client.security
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        listening = [
            each
            for process in processes
            for each in process.net_connections()
            if each.status == "LISTEN"
        ]
        assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
        for target, theirs in (
            (address.replace("tls", "tcp"), None),
            (address, Security.temporary()),
        ):
            with pytest.raises(OSError):
                Client(target, security=theirs, timeout=1, set_as_default=False)
        assert client.run(os.getenv, "CUDA_VISIBLE_DEVICES").popitem()[1] == ""

        (tmp_path / "cert").write_text(security.tls_client_cert)
        (tmp_path / "key").write_text(security.tls_client_key)
        words = [
            "select",
            breeds / "store",
            "--labels",
            breeds / "labels.tsv",
            "-o",
            tmp_path / "run",
            "--scheduler",
            address,
        ]
        assert "--tls-ca" in cli(*words).stderr
        done = cli(
            *words,
            "--tls-ca",
            tmp_path / "cert",
            "--tls-cert",
            tmp_path / "cert",
            "--tls-key",
            tmp_path / "key",
        )
        assert done.returncode == 0, done.stderr


def test_nothing_waits_for_ever_for_a_gpu(breeds, tmp_path):
    with (
        LocalCluster(
            1, processes=False, dashboard_address="127.0.0.1:0", host="127.0.0.1", protocol="tcp"
        ) as cluster,
        Client(cluster),
    ):
        with pytest.raises(uhdsra.InputError, match="no worker has a GPU"):
            uhdsra.classify(breeds / "store", breeds / "labels.tsv", tmp_path, device="gpu")
        with (
            dask.config.set({PATIENCE: 1}),
            pytest.raises(uhdsra.UhdsraError, match="no GPU worker"),
        ):
            run_task(os.getpid, "cnn", resources={"GPU": 1})


def test_profiles(tmp_path):
    for path in (ROOT / "cluster").glob("*.yaml"):
        assert read_profile(path).cpu.seconds >= 1200
    for text, cause in (
        ("cpu: {core: 2}", "try cores"),
        ("cpu: {walltime: 90}", "HH:MM:SS"),
        ('cpu: {partition: "a\\nrm x"}', "one line"),
        ("cpu: {env: {'a;b': c}}", "not the name"),
        ("gpu: {}", "needs a `cpu:`"),
        ("cpu: {memory: 1e999GB}", "not a usable"),
    ):
        (tmp_path / "profile.yaml").write_text(text)
        with pytest.raises(uhdsra.InputError, match=cause):
            read_profile(tmp_path / "profile.yaml")


def test_values_reach_the_job_script_quoted(tmp_path):
    nasty = "a b'; touch hit; $(touch hit) %d"
    shape = JobShape(
        partition=nasty, account=nasty, sbatch={"comment": nasty}, modules=[nasty], env={"X": nasty}
    )
    profile = Profile(cpu=shape, interface=nasty, python="printf")
    script = make_job(profile, "cpu", "cpu-1", "tls://127.0.0.1:1", tmp_path / nasty).job_script()
    subprocess.run(["bash"], input=script, text=True, cwd=tmp_path, capture_output=True)
    assert not list(tmp_path.iterdir())
    assert sum(word.endswith(nasty) for word in shlex.split(script)) == 6


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    if os.geteuid() or not shutil.which("slurmctld"):
        pytest.skip("needs root and SLURM")
    folder, script = tmp_path_factory.mktemp("slurm"), ROOT / "cluster" / "local-slurm.sh"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = 10_000 + free.getsockname()[1] % 10_000
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        patch.chdir(folder)
        try:
            subprocess.run([script, "start", folder, str(port)], check=True)
            yield ROOT / "cluster" / "local.yaml"
        finally:
            subprocess.run([script, "stop", folder], check=True)


def queued():
    return program("squeue", "--noheader", "--states=PD,R", "--format=%i").split()


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return found


def test_classify_on_slurm_with_a_gpu_partition(slurm, breeds, tmp_path):
    with uhdsra.connect(cluster=slurm) as client:
        [key] = Path.cwd().glob(".uhdsra-jobs-*/key")
        assert (stat.S_IMODE(key.stat().st_mode), stat.S_IMODE(key.parent.stat().st_mode)) == (
            0o600,
            0o700,
        )
        assert (
            client.scheduler.address.startswith("tls://")
            and "//127.0.0.1:" in client.dashboard_link
        )
        with get_task_stream() as stream:
            run = uhdsra.classify(
                breeds / "breeds.bed", breeds / "labels.tsv", tmp_path, model="cnn", folds=2
            )
        [gpu] = workers_with(client, {"GPU": 1})
        assert client.run(os.getenv, "SLURM_JOB_PARTITION")[gpu] == "gpu"
        assert {
            task["worker"] for task in stream.data if task["key"].startswith(("cnn", "shap"))
        } == {gpu}
    assert run.summary["test"]["f1"] > 0.9 and not queued() and not key.parent.exists()


def test_workers_whose_time_ran_out_are_replaced_and_errors_cancel_the_jobs(slurm, tmp_path):
    (tmp_path / "brief.yaml").write_text("interface: lo\ncpu: {walltime: '00:00:05'}")
    with pytest.raises(KeyboardInterrupt), uhdsra.connect(cluster=tmp_path / "brief.yaml"):
        first = run_task(lambda: os.environ["SLURM_JOB_ID"], "probe")
        assert wait_for(lambda: run_task(lambda: os.environ["SLURM_JOB_ID"], "probe") != first)
        raise KeyboardInterrupt
    assert not queued()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("cpu: {partition: none}", "SLURM refused.*partition"),
        ("python: /bin/false\ncpu: {}", "end before their workers start"),
        (
            "patience_minutes: 0.05\ncpu: {sbatch: {hold: }}",
            r"(?s)Waiting for SLURM to start 1 cpu jobs \(JobHeld.*no worker",
        ),
    ],
)
def test_slurm_failures_are_explained(slurm, breeds, tmp_path, text, cause):
    (tmp_path / "bad.yaml").write_text("interface: lo\n" + text)
    done = cli(
        "convert",
        breeds / "breeds.bed",
        "-o",
        tmp_path / "store",
        "--cluster",
        tmp_path / "bad.yaml",
    )
    assert (
        done.returncode == 1 and re.search(cause, done.stderr) and "Traceback" not in done.stderr
    ), done.stderr
    assert not queued()
