"""Real git repositories for tests."""

import os
import shutil
import stat
import subprocess

import pytest


def git(folder, *words):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    settings = ["-c", "user.name=t", "-c", "user.email=t@example.org", "-c", "protocol.file.allow=always"]
    done = subprocess.run(["git", *settings, "-C", folder, *map(str, words)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def repository(folder, remote=None, *options):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-b", "main", *options)
    git(folder, "commit", "--allow-empty", "-m", os.urandom(8).hex())
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def worktree(of, folder, branch="feat"):
    git(of, "worktree", "add", "-b", branch, folder)
    return folder


def delete(folder):
    for path in folder.rglob("*"):
        path.chmod(stat.S_IRWXU)  # git's objects are read-only, which stops Windows
    shutil.rmtree(folder)
