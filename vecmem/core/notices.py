"""Notices are plain strings. One that code must recognise also has a code, so its words can change."""

from __future__ import annotations

from enum import StrEnum


class NoticeCode(StrEnum):
    KEYWORD_ONLY = "keyword_only"  # there is no usable embedding model
    INJECTION_OFF = "injection_off"  # the user has turned it off for this project


class Notice(str):
    code: NoticeCode


def coded(code: NoticeCode, text: str) -> Notice:
    notice = Notice(text)
    notice.code = code
    return notice


def has_code(notice: str, code: NoticeCode) -> bool:
    return isinstance(notice, Notice) and notice.code is code
