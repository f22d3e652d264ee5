import re
import sys

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.benchmarks.masking import is_hidden, made_up, syntaxes
from vecmem.text.masking import issuers, named, naming, places, values
from vecmem.text.masking.first import first_masked
from vecmem.text.sameness import comparable
from vecmem.text.secrets import mask_secrets, secret_in_name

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
    "lin" + "_api_" + NOISE * 4,
    "glpat" + f"-{NOISE * 3}.01.{NOISE}",
    "gldt" + f"-{NOISE * 3}.01.{NOISE}",
    "xoxd" + f"-{NOISE * 3}%2B{NOISE}%3D",
    "bedrock" + f"-api-key-{NOISE * 9}+{NOISE * 4}/{NOISE}=",
    "sha256" + "~" + NOISE * 5,
    "vcp" + "_" + NOISE * 5,
    "dp" + ".st.dev." + NOISE * 4,
    "tskey" + f"-api-{NOISE}-{NOISE * 2}",
    "123456789" + ":AA" + NOISE * 4,
    ".".join(["eyJ" + NOISE * 90] * 3),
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
    ("DB_PASSWORD={}", "ab1&Tq7mVx29"),
    ('password: "{}"', "p@ss w0rd!"),
    ("The password is {}.", "Sunny.Day42"),
    ("DB_PASSWORD_STAGING={} make", "swordfish"),
    ("curl -u deploy:{} https://host", NOISE),
    ("mysql -uroot -p{} shop", "swordfish"),
    ("Server=db;Password={};Encrypt=true", "ab1&Tq7"),
    ("the password for the staging database is {}, for now", "hunter2"),
    ("İİİ şifresi: {}", "hunter2"),
    ("数据库的密码是{}。", "hunter2"),
    ('token = "{}" # long', NOISE * 90),
    ("log\\n{}\\n", TOKENS[0]),
]
INNOCENT = [
    "Passwords are hashed with argon2id",
    "login(user, password) and smtp.login('ana', 'password') and user:password@tcp(db)/shop",
    "re_match_the_longest_prefix_of_each_name and napi_create_threadsafe_function_with_context",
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
    "The Kubernetes secret is tls-wildcard-2026.",
    'grep "^PGPASSWORD=" /run/secrets/db | cut -d= -f2; psql "postgresql://app@db/app"',
    "apiKey: process.env.AUTH0_API_KEY",
    "Store the password: `expo-secure-store` only",
    'The schema is {"password": "string"}',
    'render_pass = "shadow"',
    "Button design token: color-gray-500",
    '{"password": "Password is required"} and password: SecretStr',
    "The token bug was fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8.",
    "The password for staging is in 1Password, and PASSWORD_FILE=db2.txt",
    "docker run --name mysql -p 3306:3306 -u 1000:1000 mysql:8 && mkdir -p build/x2",
    "mysql -u root -p shop; curl -u $USER:$TOKEN https://host",
    'keyring.get_password("service1", "ana"); secretName: db-creds-01',
    "Set GITHUB_TOKEN to ghp" + "_" + "x" * 36,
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
PIECES += [" for ", "curl -u ", "mysql -p", "key", "'", "\n", "hunter2", " as the ", "密码", "-"]


@given(st.lists(st.sampled_from(PIECES + TOKENS[:7]), max_size=12).map("".join))
def test_masking_twice_changes_nothing(text):
    masked, _ = mask_secrets(text)
    assert mask_secrets(masked) == (masked, [])


@pytest.mark.parametrize("syntax", syntaxes("tuning"))
def test_made_up_secrets_are_found_in_each_syntax(syntax):
    missed = [
        text for text, value in made_up(syntax, 4) if not is_hidden(value, mask_secrets(text)[0])
    ]
    assert len(missed) <= 1  # a random value now and then reads like a word


@pytest.mark.parametrize("text", [*INNOCENT, *(around.format(s) for around, s in IN_CONTEXT)])
def test_a_text_is_comparable_with_what_either_release_made_of_it(text):
    assert comparable(mask_secrets(text)[0]) == comparable(text)
    assert comparable(first_masked(text)) == comparable(text)


@pytest.mark.parametrize("name", [f"note-{TOKENS[0]}", f"https://h/a?token={NOISE * 2}"])
def test_a_name_can_hold_a_secret(name):
    assert secret_in_name(name)


@pytest.mark.parametrize(
    "name", [f"token:{NOISE * 2}", "password-reset-2", "a.md#Password: x2y3z4"]
)
def test_a_name_that_only_speaks_of_one_holds_none(name):
    assert secret_in_name(name) is None


class CountedPatterns:
    """Stands in for `re`, and adds up the characters that patterns were given or went over."""

    IGNORECASE = re.IGNORECASE

    def __init__(self):
        self.characters = 0

    def __getattr__(self, name):
        def call(pattern, *given, **options):
            self.characters += max(len(each) for each in given if isinstance(each, str))
            return getattr(re, name)(pattern, *given, **options)

        return call

    def compile(self, pattern):
        counts = self

        class Compiled:
            def match(self, text, at, stop=sys.maxsize):
                found = re.compile(pattern).match(text, at, stop)
                counts.characters += found.end() - at if found else 1
                return found

            def search(self, text, at, stop):
                found = re.compile(pattern).search(text, at, stop)
                counts.characters += (found.end() if found else stop) - at
                return found

        return Compiled()


def work(text):
    counted = CountedPatterns()
    with pytest.MonkeyPatch.context() as patch:
        for module in (issuers, named, naming, places, values):
            patch.setattr(module, "re", counted)
        mask_secrets(text)
    return counted.characters


HOSTILE = [*PIECES, "sk-", "eyJ", "AKIA", ".", "A1", BEGIN + "\n", "echo ", "cookie: ", " -p"]


@settings(max_examples=15, deadline=None)
@given(st.lists(st.sampled_from(HOSTILE), min_size=1, max_size=4).map("".join))
@example("eyJA1-")
@example("token=")
def test_the_work_is_in_proportion_to_the_length(unit):
    count = 2_000 // len(unit)
    assert work(unit * count * 4) <= 5 * work(unit * count) + 10_000
