import pytest

from unfence import Code, try_parse

GUARD = "#ifdef __cplusplus\n{}\n#endif\n"


def checked(code, language, **options):
    return try_parse(f"```{language}\n{code}\n```", Code(language, **options))


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("c", GUARD.format('extern "C" {') + "/* 한글 */ long size(void);\n" + GUARD.format("}").strip()),
        ("cpp", GUARD.format('extern "C" {') + "long size(void);\n" + GUARD.format("}").strip()),
        ("c", "#ifdef WIDE\nint f(long a) {\n#else\nint f(int a) {\n#endif\n  return a;\n}"),
        ("c", "#if 0\nthis is not code\n#endif\nint a;"),
        ("c", "char *f(va_list ap) { return va_arg(ap, const char *) + offsetof(struct a, b); }"),
        ("typescript", "interface Queue<in out A, out E = never> { a: A }"),
        ("typescript", "export type * from './a';\nexport type * as b from './b';"),
        ("typescript", "declare const a: import('./b').Box<number>;\nexport default function (): void;"),
        ("typescript", "interface F {\n  <A>(a: A): Box<A> // one\n  /** two */\n  <B>(b: B): B\n}"),
        ("bash", 'for name do\n  [ "$name" = a -o \\( b = ~ \\) ]\ndone'),
        ("bash", "a= b=\nif true; then echo done fi; fi\ntime (ls)"),
        ("bash", "case $a in\n?*' '?*) echo two ;;\nesac"),
        ("php", "function f() { return 1; }"),
        ("php", "<p>“<?= $name ?>”</p>"),
        ("html", "<p>1 < 2 & “3”，<a href=/find?a=1&b=2>AT&T</a><ul><li>a<li>b</ul><p>end"),
    ],
)
def test_valid_code_that_the_grammar_alone_refuses(language, code):
    result = checked(code, language)
    assert (result.value, result.unchecked, result.repairs) == (code, (), ())


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("c", "BEGIN_DECLS\nLIB_API const char *f(void) NO_THROW;\nEND_DECLS\nint g(void) { return 1; }"),
        ("c", "static int WINAPI g(char *name UNUSED_ARG) { return 1; }"),
        ("cpp", "class LIB_API g : public QObject {\n  Q_OBJECT\npublic:\n  g() NOEXCEPT_IF(true);\n};"),
    ],
)
def test_a_name_that_is_taken_to_be_a_macro_is_listed(language, code):
    result = checked(code, language, defines="g")
    assert result.value == code
    assert "taken to be a macro" in result.unchecked[0].message


@pytest.mark.parametrize(
    ("language", "code", "line"),
    [
        ("bash", "ls\nfi", 3),
        ("bash", "ls\n  done", 3),
        ("bash", "ls\n}", 3),
        ("bash", "names (a b)", 2),
        ("ruby", "def f\nend\nend", 4),
        ("java", "class A { void f() {\n else g; } }", 3),
        ("solidity", "contract A { function f() public {\n else x; } }", 3),
        ("c", "void f() {\n else g(); }", 3),
        ("c", "# LIMIT 5\nint a;", 2),
        ("c", "void f() {\n ASSERT_EQ(a, b)\n g(); }", 3),
        ("c", "void f() {\n int a = LIMIT\n int b; }", 3),
        ("c", "enum a { RED\n GREEN };", 2),
        ("c", GUARD.format('extern "C" {') + "int f(int a,);\n" + GUARD.format("}"), 5),
        ("c", "#ifdef A\nAPI_CALL int f();\n#else\nint f(;\n#endif", 5),
        ("typescript", "interface A<out T> {\n a: T b: T }", 3),
        ("php", "function f() {\n return 1 }", 3),
        ("html", "<div>\n</span></div>", 3),
        ("html", "<p>“a”</p>\n<a href=“b c>", 3),
    ],
)
def test_broken_code_is_refused_at_its_line(language, code, line):
    error = checked(code, language).error
    assert error.kind == "syntax"
    assert line in [problem.line for problem in error.problems]
