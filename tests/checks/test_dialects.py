import sys

import pytest

from unfence import Code, TargetError, try_parse

MYSQLDUMP = """/*M!999999\\- enable the sandbox mode */
/*!40101 SET NAMES utf8mb4 */;
USE `shop`;
/*!50001 CREATE VIEW `big` AS SELECT
 NULL AS `amount` */;
DROP TABLE IF EXISTS `orders`;
CREATE TABLE `orders` (
  `id` int(5) unsigned zerofill NOT NULL AUTO_INCREMENT,
  `total` decimal(9,2) DEFAULT NULL COMMENT 'it''s; net',
  `flags` set('x') DEFAULT NULL,
  `place` point DEFAULT NULL,
  PRIMARY KEY (`id`),
  FULLTEXT KEY `f` (`total`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
DELIMITER ;;
CREATE DEFINER=`me`@`localhost` PROCEDURE `p`()
begin select 1; end
;;
DELIMITER ;
/*!50001 DROP VIEW IF EXISTS `big`*/;
/*!50001 CREATE ALGORITHM=UNDEFINED */
/*!50013 DEFINER=`me`@`localhost` SQL SECURITY DEFINER */
/*!50001 VIEW `big` AS select `orders`.`total` AS `amount` from `orders` */;
"""


def checked(sql, dialect, **options):
    return try_parse(f"```sql\n{sql}\n```", Code("sql", dialect=dialect, **options))


@pytest.mark.parametrize(
    ("dialect", "sql", "line", "column"),
    [
        ("postgres", "ALTER TABLE 표 ADD b int\nDROP TABLE u", 3, 1),
        ("postgres", "SELECT '한글';\nALTER TABLE t ADD COLUMN b;", 3, 27),
        ("postgres", "SELECT '한글' FROM t LIMIT 2, 3", 2, 20),
        ("postgres", "SELECT a FROM t WHERE b $1", 2, 25),
        ("postgres", "SELECT a FROM t WHERE b = %s c", 2, 30),
        ("postgres", "INSERT INTO t (a) VALUES (1, 2)", 2, 1),
        ("postgres", "SELECT a FROM t\nThanks", 3, 1),
        ("sqlite", "ALTER TABLE t ADD b int\nDELETE FROM u", 3, 1),
        ("sqlite", "CREATE TRIGGER g AFTER INSERT ON t\nBEGIN DELETE u; END", 3, 14),
        ("sqlite", "CREATE TRIGGER g INSTEAD OF INSERT ON v\nBEGIN DELETE u; END", 3, 14),
        ("sqlite", "SELECT 1;\n{# a #}", 3, 1),
    ],
)
def test_the_databases_own_parser_names_the_place(dialect, sql, line, column):
    error = try_parse(f"```sql\n{sql}\n```", Code("sql", dialect=dialect)).error
    assert (error.kind, error.problems[0].line, error.problems[0].column) == ("syntax", line, column)


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("postgres", "CREATE FUNCTION f(int[]) RETURNS int LANGUAGE sql BEGIN ATOMIC SELECT 1; END"),
        ("postgres", "CREATE RULE r AS ON DELETE TO t DO (NOTIFY a; NOTIFY b); /* 끝 */ CHECKPOINT"),
        ("postgres", "SELECT a % b, c[1:n], $1[2] FROM t WHERE EXISTS (SELECT FROM u) AND d ? 'k'"),
        ("postgres", "SELECT a::int FROM t WHERE b = %s AND c=%(c)s AND d IN (:d, ?) AND e LIKE '%s'"),
        ("postgres", "SELECT ARRAY[%s] FROM t WHERE a ? 'k' AND a ? %s AND a @? '$.b' AND c=%s"),
        ("sqlite", "CREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT CASE WHEN new.a THEN 1 END; END; VACUUM"),
        ("sqlite", "ALTER TABLE t ADD b int CHECK (b > a); ALTER TABLE t ADD c int; DROP INDEX i"),
    ],
)
def test_what_the_database_takes_is_fully_checked(dialect, sql):
    result = checked(sql, dialect)
    assert (result.value, result.unchecked) == (sql, ())


def test_sqlite_needs_no_tables_to_refuse_a_bad_definition():
    assert "duplicate column" in checked("CREATE TABLE t (a, a)", "sqlite").error.feedback


def test_names_that_were_not_checked_are_listed():
    sql = "SELECT a FROM t;\nSELECT x FROM t ORDER BY a USING >"
    assert [each.line for each in checked(sql, "postgres", ddl="CREATE TABLE t (a int)").unchecked] == [3]


def test_without_postgast_the_check_is_approximate_and_says_so(monkeypatch):
    monkeypatch.setitem(sys.modules, "postgast", None)
    options = {"ddl": "CREATE TABLE only_here (a int)", "queries_only": True}
    assert "postgast" in checked("SELECT a FROM only_here", "postgres", **options).unchecked[0].message
    for sql in ("SELECT * FORM only_here", "SELECT b FROM only_here", "SELECT 1 {# ; DROP TABLE t #}"):
        assert not checked(sql, "postgres", **options).ok


@pytest.mark.parametrize("dialect", ["mysql", None])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_ddl_takes_what_mysqldump_prints(dialect, line_end):
    ddl = MYSQLDUMP.replace("\n", line_end)
    assert checked("SELECT id, place, amount FROM orders, big", dialect, ddl=ddl).ok
    assert "no column email" in checked("SELECT email FROM orders, big", dialect, ddl=ddl).error.feedback


def test_a_table_of_a_module_that_sqlite_lacks_is_unchecked():
    ddl = "CREATE VIRTUAL TABLE vectors USING vec0(embedding float[3]);"
    assert checked("SELECT rowid FROM vectors", "sqlite", ddl=ddl).unchecked


def test_a_broken_dump_names_its_line():
    with pytest.raises(TargetError, match="line 3"):
        checked("SELECT 1", "postgres", ddl="\\restrict key\nCREATE TABLE t (a int);\nCREATE TABLE u (a,);")
