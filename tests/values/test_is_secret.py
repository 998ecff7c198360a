import pytest

from hydra_sim2sim.values.keys import parse_key
from hydra_sim2sim.values.secrets import is_secret

RANDOM = "q7Zk2mVx9LpA4sTb"


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *(
            (key, "hunter")
            for key in (
                *("api_keys.wandb", "api_key.value", "tokens.hf", "passwords.robot", "token_hf", "WANDB_API_KEY_2"),
                *("hf_tokens[0]", "openai_key", "db_pass", "wandb.key", "myServiceToken", "APIKey", "secret_for_slack"),
                *("hf.auth", "basic_auth"),
            )
        ),
        ("passwords.robot", 123),
        ("door.pin", 471),
        ("robot_pass", 4711),
        ("tokens.lab_server", RANDOM),
        ("acme_key", f"ak-{RANDOM}"),
        ("tokens[0]", "hunter2x"),
        ("db.pass", "hunter"),
        ("launch[0]", "--api-key=hunter"),
        ("wb", "${oc.env:WANDB_API_KEY,hunter}"),
        ("header", "Bearer hunter"),
        ("command", "upload --token hunter"),
        ("command", "upload --wandb-api-key hunter"),
    ],
)
def test_a_secret_is_known_by_any_word_of_its_key_or_by_its_text(key, value):
    assert is_secret(parse_key(key), value)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("num_tokens", 4096),
        ("token_dim", 1024),
        ("secret_dim", 1024),
        ("pad_token", "<pad>"),
        ("special_tokens[0]", "<pad>"),
        ("tokens.proprio.terms[0]", "joint_pos"),
        ("token_mixer", "TransformerEncoderLayer"),
        ("policy_obs_key", "privileged_state"),
        ("image_key", "robot0_eye_in_hand_image"),
        ("key_body_names[0]", "left_ankle_roll_link"),
        ("filter.low_pass", "butterworth"),
        ("rewards.ball_pass", 2),
        ("scene.pin.prim_path", "/World/Pin"),
        ("command", "train --pad-token 0 --token ${token}"),
        ("wb", "${oc.env:WANDB_API_KEY,null}"),
        ("activation", "${oc.env:ACTIVATION,elu}"),
        ("password", True),
    ],
)
def test_a_models_own_words_are_no_secret(key, value):
    assert not is_secret(parse_key(key), value)
