import json

import pytest

from training.voice import convert, corpora


def converted(tmp_path, corpus, files):
    for name, text in files.items():
        (path := tmp_path / "download" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    convert.main([corpus, str(tmp_path / "download"), "--data-dir", str(tmp_path)])


def test_crema_d_keeps_the_voice_only_votes_and_no_clip_of_the_benchmark(tmp_path):
    votes = '"","A","D","F","H","N","S","fileName"\n"100001",0,0,0,6,3,0,"1001_IEO_HAP_LO"\n'
    votes += '"100002",7,1,0,0,0,0,"1006_DFA_ANG_XX"\n"200001",0,0,0,0,9,0,"1001_IEO_HAP_LO"\n'
    files = {"processedResults/tabulatedVotes.csv": votes, "AudioWAV/1001_IEO_HAP_LO.wav": "sound"}
    converted(tmp_path, "crema-d", files | {"VideoDemographics.csv": "ActorID,Age,Sex\n1001,51,Male\n"})
    (one,) = corpora.actors(tmp_path, "crema-d")
    assert (one.speaker, one.sex, one.tone, one.recognised) == ("crema-d/1001", "male", "amused", True)
    assert (one.text, one.audio.read()) == ("It's eleven o'clock.", b"sound")


def test_emodb_is_read_from_its_file_names_and_is_not_written_over(tmp_path):
    converted(tmp_path, "emodb", {"wav/03a01Fa.wav": "", "wav/08b02Tc.wav": ""})
    assert [(one.sex, one.tone) for one in corpora.actors(tmp_path, "berlin")] == [
        ("male", "amused"),
        ("female", "sad"),
    ]
    with pytest.raises(SystemExit):
        converted(tmp_path, "emodb", {})


def test_deear_takes_the_mean_of_its_listeners(tmp_path):
    row = {"audio_path": "audio/0.wav", "annotator_1_score": 3, "annotator_2_score": 4, "score_prosody": 50}
    converted(tmp_path, "deear", {"prosody/4.1_pros.jsonl": json.dumps(row), "prosody/audio/0.wav": ""})
    assert [(one.question, one.rating) for one in corpora.rated(tmp_path)] == [("prosody", 3.5)]
