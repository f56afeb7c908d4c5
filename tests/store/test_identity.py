import shutil

import pytest

from tests.support import ClaudeSession, git, make_repo, said, session, stored_bytes
from waypost import RefusedError, Waypost


def project_of(folder):
    with Waypost.open(project=folder) as wp:
        return wp.projects.current().ref


def test_a_subfolder_a_worktree_and_a_symlink_are_one_project_and_a_namesake_is_not(tmp_path):
    app, namesake = make_repo(tmp_path / "x" / "app"), make_repo(tmp_path / "y" / "app")
    (app / "lib").mkdir()
    git(app, "worktree", "add", tmp_path / "x" / "fix")
    (tmp_path / "link").symlink_to(app)

    same = {project_of(f) for f in (tmp_path / "x" / "fix", app, app / "lib", tmp_path / "link")}

    assert len(same) == 1
    assert project_of(namesake) not in same


def test_two_repositories_from_one_template_are_two_projects(tmp_path, repo):
    other = shutil.copytree(repo, tmp_path / "other" / "shop")
    assert project_of(repo) != project_of(other)


def test_a_moved_repository_stays_its_project(tmp_path, repo):
    before = project_of(repo)
    assert project_of(repo.rename(tmp_path / "renamed")) == before


@pytest.mark.parametrize("clone_first", [False, True])
def test_a_local_clone_is_the_project_of_its_origin(tmp_path, repo, clone_first):
    git(tmp_path, "clone", repo, "again")
    folders = [repo, tmp_path / "again"][:: -1 if clone_first else 1]
    assert project_of(folders[0]) == project_of(folders[1])


def test_a_clone_stays_the_project_after_its_origin_is_deleted(tmp_path, repo):
    before = project_of(repo)
    git(tmp_path, "clone", repo, "again")
    shutil.rmtree(repo)
    assert project_of(tmp_path / "again") == before


def test_a_clone_that_is_moved_after_its_origin_moved_stays_the_project(tmp_path, repo):
    before = project_of(repo)
    moved = repo.rename(tmp_path / "moved")
    git(tmp_path, "clone", moved, "again")
    assert project_of(tmp_path / "again") == project_of(moved) == before


def test_every_spelling_of_a_remote_is_one_project_and_its_password_is_not_kept(tmp_path):
    urls = [
        "git@git.example:Team/app.git",
        "https://me:otter-pass@git.example/team/app/",
        "ssh://git@git.example:2222/team/app.git",
    ]
    folders = [make_repo(tmp_path / f"clone{n}") for n in range(3)]
    for folder, url in zip(folders, urls, strict=True):
        git(folder, "remote", "add", "origin", url)

    assert len({project_of(folder) for folder in folders}) == 1
    with Waypost.open(folders[0]) as wp:
        assert b"git.example/team/app" in stored_bytes(wp)
        assert b"otter-pass" not in stored_bytes(wp)


def test_a_folder_stays_its_project_through_git_init(tmp_path):
    folder = tmp_path / "notes"
    folder.mkdir()
    before = project_of(folder)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "First")
    assert project_of(folder) == before


def test_another_repository_cloned_into_the_same_place_is_another_project(tmp_path, repo):
    before = project_of(repo)
    shutil.rmtree(repo)
    git(tmp_path, "clone", make_repo(tmp_path / "elsewhere"), repo)
    assert project_of(repo) != before


def test_asking_for_the_status_does_not_make_a_folder_a_project(tmp_path, repo):
    with Waypost.open(project=tmp_path) as wp:
        assert wp.status().events == 0
    assert project_of(repo) == "p1"


def test_merged_projects_share_their_history_until_the_merge_is_undone(tmp_path, wp):
    wp.record(session("here", said("Add a cart")))
    old = ClaudeSession("/gone/worktrees/shop-fix").user("Mend the checkout").save(tmp_path / "t")
    wp.transcripts.import_([old])
    assert [project.name for project in wp.projects.list()] == ["shop", "shop-fix"]

    wp.projects.merge(["shop-fix"])
    assert "Mend the checkout" in [event.summary for event in wp.events.list()]
    assert [project.sessions for project in wp.projects.list()] == [2]
    with pytest.raises(RefusedError, match="already part of"):
        wp.projects.merge(["/gone/worktrees/shop-fix"])

    wp.history.undo()
    assert [event.summary for event in wp.events.list()] == ["Add a cart"]
