import re
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

from asr.features.augmentation import augmented_features
from asr.study.recipe import Recipe, load_recipe, parse_setting, shipped_recipes
from asr.training.presets import FRONT_ENDS
from lexicon import InputError


def recipe_file(folder, text):
    (path := folder / "mine.toml").write_text(text, encoding="utf-8")
    return path


@pytest.mark.parametrize("name", shipped_recipes())
def test_shipped_recipes_load_and_leave_the_protocol_open(name):
    recipe = load_recipe(name)
    assert recipe.name == name
    assert recipe.protocol is None


def test_the_paper_recipe_has_the_papers_cells_alone():
    recipe = load_recipe("paper")
    assert (recipe.conditions, recipe.mixtures) == (("stress0", "stress1", "stress2"), (4, 8, 16, 32))


def test_the_context_recipe_changes_its_preset():
    assert load_recipe("context").training_preset().separate_roots
    changed = load_recipe("context", {"training": {"min_variant_tokens": 7}}).training_preset()
    assert (changed.separate_roots, changed.min_variant_tokens) == (True, 7)


def test_paths_start_at_the_recipe_but_overrides_at_the_working_folder(tmp_path):
    path = recipe_file(tmp_path, '\ufefftrain = ["a", "~/b"]\r\ntest = "c"\r\nlanguage = "de.toml"\r\n')
    recipe = load_recipe(path, {"test": [Path("d")]})
    assert recipe.train == (tmp_path / "a", Path.home() / "b")
    assert recipe.test == (Path("d"),)
    assert recipe.language == str(tmp_path / "de.toml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mixture = [4]", "unknown key 'mixture'; did you mean 'mixtures'"),
        ("[training]\nseperate_roots = true", "did you mean 'separate_roots'"),
        ("[sections.swap_case]", "did you mean 'swap_cause'"),
        ("[sections.context_bias]\nconditon = 'stress2'", "unknown key 'sections.context_bias.conditon'"),
        ("[train]\nuri = 'x'", "unknown key 'train.uri'"),
        ("training = 3", "training must be a table"),
        ("mixtures = ['4']", "mixtures must be a whole number"),
        ("mixtures = [true]", "mixtures must be a whole number"),
        ("mixtures = [0]", "at least 1"),
        ("mixtures = [4, 4]", "twice"),
        ("conditions = ['stres1']", "did you mean 'stress1'"),
        ("conditions = []", "is empty"),
        ("preset = 'bets'", "did you mean 'best'"),
        ("test_share = 15", "between 0 and 1"),
        ("lm_weight = nan", "must be a number"),
        ("protocol = 'opne'", "did you mean 'open'"),
        ("[sections.facts]\nsize = 3", "sections.facts has no settings"),
        ("[training]\nweights = 3", "training.weights must be a table"),
        ("[training]\naugmentations = [{sped = 1.1}]", "did you mean 'speed'"),
        ("[training]\naugmentations = [{noise = [5]}]", "noise: Expected `array` of length 2"),
        ("[training]\naugmentations = [{speed = 0}]", "speed must lie in 0.1 to 2, not 0"),
        ("preset = 'best'\n[training]\naugmentations = [{speed = 1.3}]", "0.1 to 1.28, not 1.3"),
        ("train = 3", "must be a path"),
        ("\ntrain = data/train", "line 2"),
    ],
)
def test_a_wrong_recipe_is_refused_with_its_remedy(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"mine\.toml: .*{re.escape(message)}"):
        load_recipe(recipe_file(tmp_path, text))


@pytest.mark.parametrize(("name", "speed"), [("paper", 2), ("best", 1.28), ("best", 0.1)])
def test_the_most_extreme_speeds_that_are_accepted_give_features(name, speed):
    training = {"augmentations": [{"speed": speed, "noise": [5, 20]}]}
    preset = load_recipe("paper", {"preset": name, "training": training}).training_preset()
    samples = np.random.default_rng(0).standard_normal(16000, np.float32)
    statics = augmented_features(samples, FRONT_ENDS[preset.front_end](), preset.augmentations[0], "ann")
    assert np.isfinite(statics.values).all()


def test_an_unknown_recipe_lists_the_shipped_ones():
    with pytest.raises(InputError, match="librispeech, neural, paper, placebo"):
        load_recipe("papr")


def test_settings_are_toml_or_plain_text():
    overrides = {}
    for setting in ("mixtures=[4, 8]", "title=My study", "training.separate_roots=true"):
        parse_setting(setting, overrides)
    assert overrides == {"mixtures": [4, 8], "title": "My study", "training": {"separate_roots": True}}


def test_the_docs_explain_every_key():
    page = (Path(__file__).parents[2] / "docs/study.md").read_text(encoding="utf-8")
    assert [key.name for key in fields(Recipe) if not re.search(rf"`\[?{key.name}\b", page)] == []
