import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vecmem.text.secrets import mask_secrets

# Put together here, so that no scanner takes this file for a leak.
NOISE = "aB3xK9mQ7z"
BEGIN, END = (f"-----{edge} RSA PRIVATE " + "KEY-----" for edge in ("BEGIN", "END"))
TOKENS = [
    "ghp" + "_" + NOISE * 4,
    "github" + "_pat_" + NOISE * 8,
    "glpat" + "-" + NOISE * 2,
    "sk" + "-ant-api03-" + NOISE * 9,
    "sk" + "-proj-" + NOISE * 5,
    "sk" + "_live_" + NOISE * 3,
    "AKIA" + "J7Q2" * 4,
    "AIza" + NOISE * 3 + "abcde",
    "xoxb" + "-1234567890-" + NOISE * 2,
    "hf" + "_" + NOISE * 4,
    "npm" + "_" + NOISE * 4,
    ".".join(["eyJ" + NOISE * 2] * 3),
    f"{BEGIN}\n{NOISE * 6}\n{NOISE * 6}\nAb==\n{END}",
    f"{BEGIN}\\n{NOISE * 6}\\n{END}",
    f"{BEGIN}\nProc-Type: 4,ENCRYPTED\n\n{NOISE * 6}",
]
IN_CONTEXT = [
    ("postgres://app:{}@db.internal:5432/shop", "s3cr@t!"),
    ("redis://:{}@cache", "hunter"),
    ("export DB_PASSWORD={} && run", "swordfish"),
    ("mysql --password={} shop", "hunter2"),
    ("psql --password {} shop", "hunter2"),
    ('{{"password": "{}"}}', "correct horse battery"),
    ('{{\\"client_secret\\": \\"{}\\"}}', NOISE * 2),
    ("The staging password is {}.", "Tr0ub4dor"),
    ("**Password:** {}", "hunter2!"),
    ("비밀번호: {}", "hunter2"),
    ("aws_secret_access_key = {}", "wJal/" + NOISE * 3 + "+KEYs"),
    ("curl -H 'Authorization: Bearer {}' host", NOISE * 3),
    ("Authorization: Basic {}", NOISE * 2 + "=="),
    ("https://host/v1?api_key={}&page=2", NOISE * 2),
    ("the secret token={}", NOISE * 2),
    ("https://hooks.slack.com/" + "services/{}", "T01/B02/" + NOISE * 2),
]
INNOCENT = [
    "Passwords are hashed with argon2id",
    "The password is argon2id-hashed, and the token is short-lived.",
    "Fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8 (9fceb02).",
    "Request 123e4567-e89b-12d3-a456-426614174000 failed.",
    "password: required; max_token=4096; token: string",
    "password = os.environ['DB_PASSWORD']; api_key = settings.api_key",
    "token = get_token(user2) and secret: Optional[str]",
    "API_KEY=$OPENAI_API_KEY PASSWORD=${DB_PASS} TOKEN=<your token> SECRET=your-secret-1",
    "postgres://user:${PASSWORD}@host and https://host:8080/a@b and git@github.com:a/b.git",
    "PWD=/home/ana/api and private_key: ~/.ssh/id_ed25519",
    "Use task-queue-with-a-long-name-2 or sk-learn-compatible-estimators.",
    "Send a Bearer authentication header.",
    f"A key file opens with {BEGIN} and is never committed.",
    'if password == "": raise; label = "Password: " + name',
]


@pytest.mark.parametrize("token", TOKENS, ids=range(len(TOKENS)))
def test_a_token_is_known_by_its_shape(token):
    masked, (kind,) = mask_secrets(f"키는 ({token}), then go.")
    assert masked == f"키는 ([masked {kind}]), then go."


@pytest.mark.parametrize(("around", "secret"), IN_CONTEXT, ids=range(len(IN_CONTEXT)))
def test_a_secret_is_known_by_its_place(around, secret):
    masked, (kind,) = mask_secrets(around.format(secret))
    assert masked == around.format(f"[masked {kind}]")


@pytest.mark.parametrize("text", INNOCENT)
def test_prose_code_and_identifiers_are_left_alone(text):
    assert mask_secrets(text) == (text, [])


PIECES = ["password", "TOKEN", "=", ": ", " is ", '"', " ", "://", ":", "@", "Bearer ", "x", NOISE]


@given(st.lists(st.sampled_from(PIECES + TOKENS[:7]), max_size=12).map("".join))
def test_masking_twice_changes_nothing(text):
    masked, _ = mask_secrets(text)
    assert mask_secrets(masked) == (masked, [])


@pytest.mark.parametrize(
    "unit", ["sk-", "eyJ", "://a:", "token=", 'password="', BEGIN + "\n", "bearer ", "AKIA"]
)
def test_repetitive_text_takes_time_in_proportion_to_its_length(unit):
    def seconds(size):
        text, started = unit * (size // len(unit)), time.process_time()
        mask_secrets(text)
        return time.process_time() - started

    assert seconds(160_000) < 24 * seconds(20_000) + 0.05
