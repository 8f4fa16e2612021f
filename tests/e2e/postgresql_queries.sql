-- One query a line, each of which PostgreSQL answers. Varve must give the same names, types and rows,
-- unless the line starts with `refused:` or `differs:`.

-- Logic and comparison
SELECT true AND NULL, false AND NULL, true OR NULL, false OR NULL, NOT NULL::bool
SELECT id, ok IS TRUE, ok IS NOT TRUE, ok IS FALSE, ok IS UNKNOWN, ok IS NOT UNKNOWN FROM s.t
SELECT id FROM s.t WHERE n BETWEEN -7 AND 8
SELECT id FROM s.t WHERE n NOT BETWEEN 0 AND 100
SELECT 2 BETWEEN SYMMETRIC 3 AND 1, 2 BETWEEN 3 AND 1
SELECT id, n IS DISTINCT FROM 8, n IS NOT DISTINCT FROM NULL FROM s.t
SELECT id, name ISNULL, name NOTNULL FROM s.t
SELECT num_nulls(1, NULL, 2), num_nonnulls(1, NULL, 2)
SELECT id FROM s.t WHERE n != 8
SELECT 1 < 1.5, 2 = 2.0, 1::real = 1::float8, 0.1::real = 0.1, '10' > 9
SELECT id FROM s.t WHERE price = 99.75
SELECT id FROM s.t WHERE x > n
SELECT id FROM s.t WHERE d < ts
SELECT id FROM s.t WHERE d = '2020-01-01'
SELECT id FROM s.t WHERE ts >= '2020-01-02' AND ts < '2020-01-03'
SELECT id FROM s.t WHERE ok = 'yes'
SELECT id FROM s.t WHERE NOT ok
SELECT id FROM s.t WHERE NOT n = 8 AND NOT id IS NULL
SELECT 'a' < 'B', 'Z' < 'a', 'é' > 'z', '' < 'a'
SELECT id FROM s.t WHERE n IN (8, -7, NULL)
SELECT id, n NOT IN (8, NULL), n NOT IN (8, 9) FROM s.t
SELECT id FROM s.t WHERE name IN ('alpha', 'delta')
SELECT id FROM s.t WHERE price IN (99.75, 1, 0.0001)
SELECT (1, 2) < (1, 3), (1, NULL) = (2, 3), (1, NULL) = (1, 3), (1, 2) >= (1, 2), ROW(1, 2) <> ROW(1, NULL)
SELECT id FROM s.t WHERE (id, name) IN ((1, 'alpha'), (2, 'x'))
SELECT id FROM s.t WHERE (id, n) > (1, 8)
SELECT (1, NULL) IS NULL, (NULL, NULL) IS NULL, (1, 2) IS NOT NULL, (1, NULL) IS NOT NULL
SELECT (1, NULL) IS DISTINCT FROM (1, NULL)
SELECT true > false, 'nan'::float8 = 'nan'::float8, 'nan'::float8 > 'infinity'::float8
SELECT 1 = 1 IS TRUE, 1 + 2 * 3, -2 ^ 2, 2 ^ 3 ^ 2, 1 - 2 - 3, 7 - -2, 1=-1

-- Conditional expressions
SELECT id, CASE WHEN n > 0 THEN 'up' WHEN n < 0 THEN 'down' END FROM s.t
SELECT id, CASE id WHEN 1 THEN 1.5 WHEN 2 THEN 2 ELSE 0.125 END FROM s.t
SELECT id, CASE WHEN n <> 0 THEN 100 / n ELSE -1 END FROM s.t
SELECT CASE NULL WHEN NULL THEN 1 ELSE 2 END
SELECT id, coalesce(name, 'none'), coalesce(n, 0), coalesce(price, 0), coalesce(x, n, 0) FROM s.t
SELECT id, coalesce(d, '2000-01-01'), coalesce(ts, d), coalesce(NULL, NULL) FROM s.t
SELECT id, nullif(n, 8), nullif(name, 'alpha'), nullif(price, 0.0001) FROM s.t
SELECT id, greatest(n, 0), least(n, id, NULL), greatest(d, '2010-01-01'), least(name, 'b') FROM s.t
SELECT greatest(1, 2.5), least(1.5::float8, 2), greatest(NULL, NULL)
SELECT id, price / nullif(n, 0) FROM s.t
SELECT id, coalesce(price / nullif(n, 0), 0) FROM s.t

-- Arithmetic
SELECT id, n / 3, n % 3, -n / 3, n / -3 FROM s.t
SELECT 7 / 2, -7 / 2, 7 / 2.0, 7.0 / 2, 7::float8 / 2, 7::real / 2
SELECT 1 / 3.0, 2 / 3.0, 10 / 3.0, 100000 / 3.0, 0.0001 / 3, 1e10 / 7
SELECT id, price / 3, price / 0.07, 1 / price FROM s.t
SELECT id, price * n, price + n, price - 0.00005, price * price FROM s.t WHERE id <> 4
SELECT id, price * price, price * 1.1, -price, +price FROM s.t
SELECT id, 100.0 * n / 7, n::numeric / 7, n / 7::numeric FROM s.t
SELECT id, (price / 3) * 3, price / 3 + 1, (price / 3) / (price / 7) FROM s.t
SELECT id FROM s.t WHERE price / 3 > 33.2 ORDER BY price / 3 DESC
SELECT 5.5 % 2, -5.5 % 2, 5 % 2.5, mod(9, 4), mod(-9, 4), mod(9.5, 4)
SELECT 2147483647::int8 + 1, 32767::int2 + 1, 2::int2 * 3::int2, 2147483648 + 1
SELECT 9223372036854775807 - 1, 9223372036854775808 + 1, -2147483648
SELECT 0.1 + 0.2, 0.1::float8 + 0.2::float8, 1.10 * 2.0, 1e3, 1.5e-3, .5
SELECT id, x / 3, x * 2, x + n, x + price FROM s.t
SELECT 2 ^ 10, 2 ^ 0.5, 2.0 ^ 3, power(2, -1), power(1.1, 10), pow(9, 0.5)
SELECT |/ 25.0, ||/ 27.0, @ -5.0, @ -5
SELECT 91 & 15, 32 | 3, 17 # 5, ~1, 1 << 4, 8 >> 2, -8 >> 1
SELECT id, abs(n), abs(x), abs(price), abs(price / -3), sign(n), sign(price), sign(x) FROM s.t
SELECT ceil(42.2), ceiling(-42.8), floor(42.8), floor(-42.2), ceil(42), floor(-0.5::float8)
SELECT round(42.5), round(-42.5), round(0.5::float8), round(1.5::float8), round(2.5::float8), round(7)
SELECT round(42.4382, 2), round(1234.56, -1), round(1.005, 2), round(5, 2), round(2.5, 0)
SELECT id, round(price, 2), round(price / 3, 2), round(x::numeric, 1), round(price) FROM s.t WHERE id <> 4
SELECT id, round(price, id::int) FROM s.t
SELECT trunc(42.8), trunc(-42.8), trunc(42.4382, 2), trunc(42.8::float8), trunc(1999, -2)
SELECT div(9, 4), div(-9.5, 4), gcd(1071, 462), lcm(1071, 462), factorial(5)
SELECT sqrt(2), sqrt(2.0), sqrt(144.0), cbrt(64), sqrt(1000000.0)
SELECT exp(1), exp(1.0), ln(2), ln(2.0), log(100), log(100.0), log10(1000)
SELECT log(2, 64)
SELECT pi(), degrees(0.5), radians(45.0), sin(1), cos(0), tan(1), atan2(1, 1), asin(1), acos(1), atan(1)
SELECT sinh(1), cosh(0), tanh(1), cot(0.5)
SELECT scale(8.4100), min_scale(8.4100), trim_scale(8.4100), trim_scale(100)
SELECT width_bucket(5.35, 0.024, 10.06, 5), width_bucket(-1, 0, 10, 5), width_bucket(10, 0, 10, 5)
SELECT random() < 1, random() >= 0
SELECT 1e300::float8, 1e15::float8, 123456789012345::float8, 0.0001::float8, 0.00001::float8, 1e7::real
SELECT 'infinity'::float8, '-inf'::float8, 'NaN'::real, 1.1::real, 1.1::real::float8, 1.1::real + 1
SELECT 123456789012345678901234567890123456789012345 + 1
SELECT 0.000000000000000000000001 * 3
SELECT id, sum(price) OVER () / 7 FROM s.t
refused: SELECT 'NaN'::numeric
refused: SELECT sind(30)
refused: SELECT 0x1F

-- Casts
SELECT id, price::numeric, price::float, price::int, price::bigint, price::text, price::real FROM s.t
SELECT id, price::numeric(12, 2), price::decimal(10), n::numeric, n::float8, n::text FROM s.t
SELECT id, x::numeric, x::text FROM s.t
SELECT 0.5::int, 1.5::int, 2.5::int, -2.5::int, 0.5::float8::int, 1.5::float8::int, 2.5::float8::int
SELECT '12'::int, ' 12 '::int2, '+7'::bigint, '1.50'::numeric, '1e2'::numeric, '1e2'::float8
SELECT v::int, v::numeric, v::float8, v::numeric(5, 1) FROM (VALUES ('12'), (' -3')) x(v)
SELECT v::numeric, v::numeric + 1 FROM (VALUES ('12.50'), ('0.123456789')) x(v)
SELECT 't'::bool, 'no'::bool, 'ON'::bool, '0'::bool, 1::bool, true::int, true::text
SELECT v::bool FROM (VALUES ('yes'), ('f'), ('off')) x(v)
SELECT CAST(1 AS float), CAST(1 AS float(10)), CAST('1' AS double precision), CAST(1 AS decimal)
SELECT 'abcdef'::varchar(3), 'abc'::varchar, 'abc'::char, 'abc'::name, 12345::varchar(2), 'abc'::"char"
SELECT id, d::text, ts::text, ts::date, d::timestamp, d::timestamptz, ts::time, ts::timestamp FROM s.t
SELECT id, ok::text, doc::text FROM s.t
SELECT 0.1::float8::numeric, (1 / 3::float8)::numeric, 1.1::real::numeric, 1e20::float8::numeric
SELECT (1 / 3.0)::text, (2 / 3.0)::numeric(5, 3), (2 / 3.0)::float8, (5 / 2.0)::int
SELECT 0.5::numeric(2, 2), 0.5::numeric(2, 2)::text
SELECT text(12), int4('12'), float8(1), date('2020-01-31 10:00')
SELECT int '12', numeric '1.50', text 'a', bool 'on', double precision '1.5', varchar 'x'
SELECT '\x00ff'::bytea, 'a\\b\001'::bytea, 'é'::bytea, 'abc'::bytea::text
SELECT 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'::uuid, 'a0eebc999c0b4ef8bb6d6bb9bd380a11'::uuid::text
SELECT pg_typeof(1)::text, pg_typeof(1.5)::text, pg_typeof(n / 2)::text, pg_typeof(ts)::text, pg_typeof(name)::text FROM s.t WHERE id = 1
SELECT pg_typeof(sum(id))::text, pg_typeof(avg(id))::text, pg_typeof(count(*))::text, pg_typeof(sum(1))::text FROM s.t
SELECT NULL, NULL::int, 'a', 1, 1.0, 3000000000
SELECT '2020-01-01 10:00:00.678'::timestamp(0), '2020-01-01 10:00:00.678'::timestamp(2)
refused: SELECT 'ab'::char(5)
refused: SELECT 12.5::money
refused: SELECT B'101'
refused: SELECT '10.0.0.1'::inet
refused: SELECT int4range(1, 5)

-- Text
SELECT 'Post' || 'greSQL', 'Value: ' || 42, 1.50 || 'x', 'a' || NULL, 'b' || true
SELECT id, name || ' ' || n || ' ' || x || ' ' || d || ' ' || ts FROM s.t
SELECT id, length(name), char_length(name), octet_length(name), bit_length(name) FROM s.t
SELECT id, upper(name), lower(name), initcap(name), reverse(name) FROM s.t
SELECT initcap('hi THOMAS o''neil x-ray 1st élan')
SELECT lpad('hi', 5, 'xy'), rpad('hi', 5, 'xy'), lpad('hello', 2), rpad('é', 3) || '|', lpad('a', -1)
SELECT lpad(id::text, 4, '0') FROM s.t
SELECT ltrim('zzzytest', 'xyz'), rtrim('testxxzx', 'xyz'), btrim('xyxtrimyyx', 'xyz'), btrim('  a  ')
SELECT trim(both 'xyz' from 'yxTomxx'), trim(leading from '  a '), trim(trailing 'x' from 'axx'), trim('  a '), trim(E'\ta ')
SELECT overlay('Txxxxas' placing 'hom' from 2 for 4), overlay('abcdef' placing 'XY' from 3)
SELECT position('om' in 'Thomas'), position('z' in 'Thomas'), strpos('héllo', 'l'), position('' in 'a')
SELECT substring('Thomas' from 2 for 3), substring('Thomas' from 3), substring('Thomas' for 2), substring('héllo', 2, 2)
SELECT substr('alphabet', 0, 3), substr('alphabet', -2, 5), substr('alphabet', -2), substr('alphabet', 20), substr('abc', 2, 0)
SELECT left('abcde', 2), left('abcde', -2), right('abcde', 2), right('abcde', -2), left('é', 5), right('abc', 0)
SELECT ascii('x'), ascii('é'), ascii(''), chr(65), chr(233)
SELECT concat('abcde', 2, NULL, 22), concat(true, 1.50, 1.0::float8), concat(NULL)
SELECT concat_ws(',', 'abcde', 2, NULL, 22), concat_ws(NULL, 'a', 'b'), concat_ws('-', NULL)
SELECT id, concat(name, n, ok, d) FROM s.t
SELECT format('%s-%s', 'a', 'b'), format('Hello %s, %1$s', 'World'), format('%s%%', 5), format('%s', NULL)
SELECT format('INSERT INTO %I VALUES(%L, %L)', 'Foo bar', E'O\'Reilly', NULL), format('%I', 'select')
SELECT format('|%10s|%-10s|', 'foo', 'bär'), format('%3$s %2$s %s', 'one', 'two', 'three')
SELECT md5('abc'), md5('abc'::bytea), sha256('abc')
SELECT quote_ident('Foo bar'), quote_ident('foo'), quote_ident('user'), quote_literal(E'O\'Reilly'), quote_literal(42.5), quote_nullable(NULL), quote_literal(E'a\\b')
SELECT repeat('Pg', 4), repeat('a', 0), repeat('a', -1), replace('abcdefabcdef', 'cd', 'XX'), replace('abc', '', 'x')
SELECT split_part('abc~@~def~@~ghi', '~@~', 2), split_part('a,b,c', ',', -1), split_part('a,b', ',', 5), split_part('abc', '', 1)
SELECT starts_with('alphabet', 'alph'), 'alphabet' ^@ 'b', translate('12345', '143', 'ax')
SELECT string_to_array('xx~~yy~~zz', '~~'), string_to_array('xx~~yy', '~~', 'yy'), string_to_array('', ','), string_to_array('abc', NULL), string_to_array('abc', '')
SELECT string_to_table('a,b,,c', ',')
SELECT to_hex(2147483647), to_hex(-1), to_hex(255::int8)
SELECT encode('123\000\001', 'base64'), encode('abc', 'hex'), decode('MTIzAAE=', 'base64'), decode('00ff', 'hex')
SELECT encode(convert_to(repeat('é', 50), 'UTF8'), 'base64'), convert_from('\xc3a9', 'UTF8'), length('\x00ff'::bytea)
SELECT E'a\tb\n\x41\101\u00e9', $$it's$$, $q$a$$b$q$, 'a''b', 'a\b'
SELECT name COLLATE "C" FROM s.t ORDER BY name COLLATE "C"
SELECT pg_size_pretty(1000::bigint), pg_size_pretty(10240::bigint), pg_size_pretty(123456789012::bigint)
refused: SELECT U&'d\0061t'
refused: SELECT to_tsvector('simple', 'a fat cat')
refused: SELECT format('%*s', 5, 'a')
refused: SELECT encode('abc', 'escape')

-- Patterns
SELECT id FROM s.t WHERE name LIKE 'al%'
SELECT id FROM s.t WHERE name LIKE '%\_%'
SELECT id FROM s.t WHERE name LIKE '%\%'
SELECT id FROM s.t WHERE name NOT LIKE '_l%'
SELECT id FROM s.t WHERE name ILIKE 'bÉ%'
SELECT id FROM s.t WHERE name NOT ILIKE 'A%'
SELECT 'a_b' LIKE 'a#_b' ESCAPE '#', 'a\b' LIKE 'a\b' ESCAPE '', 'a\b' LIKE 'a\\b', 'ab' LIKE 'a\b', 'a%' ILIKE 'A!%' ESCAPE '!'
SELECT 'abc' ~~ 'a%', 'abc' !~~ 'a%', 'abc' ~~* 'A%', 'abc' !~~* 'A%', 'é' LIKE '_', E'a\nb' LIKE 'a_b'
SELECT id FROM s.t WHERE name LIKE ANY (ARRAY['al%', '%ta'])
SELECT id FROM s.t WHERE name NOT LIKE ALL (ARRAY['al%', '%ta'])
SELECT id FROM s.t WHERE 'alphabet' LIKE name || '%'
SELECT 'abc' SIMILAR TO 'abc', 'abc' SIMILAR TO 'a', 'abc' SIMILAR TO '%(b|d)%', 'abc' SIMILAR TO '(b|c)%'
SELECT 'a.c' SIMILAR TO 'a.c', 'abc' SIMILAR TO 'a.c', 'a1' SIMILAR TO '[a-z][0-9]+', 'a_' SIMILAR TO 'a\_', 'ab' NOT SIMILAR TO 'a_'
SELECT id FROM s.t WHERE name SIMILAR TO 'al%'
SELECT id, name ~ '^al', name !~ '^al', name ~* '^B', name !~* 'A$' FROM s.t
SELECT 'abcd' ~ 'bc', 'abcd' ~ 'a.c', E'a\nc' ~ 'a.c', 'abcd' ~ '(b|x)', 'abcd' ~ '^(b|c)', 'a1' ~ '\d$'
SELECT 'é' ~ '^\w$', 'é' ~ '[[:alpha:]]', 'a b' ~ '\ya\y', 'ab' ~ '\ma\M', 'a]' ~ '[]]', 'a-' ~ '^[\w-]+$'
SELECT 'abc' OPERATOR(pg_catalog.~) '^(abc)$' COLLATE pg_catalog.default
SELECT substring('foobar' from 'o.b'), substring('foobar' from 'o(.)b'), substring('foobar' from 'x')
SELECT regexp_replace('foobarbaz', 'b..', 'X'), regexp_replace('foobarbaz', 'b..', 'X', 'g'), regexp_replace('foobarbaz', 'b(..)', 'X\1Y', 'g')
SELECT regexp_replace('A PostgreSQL function', 'a|e|i|o|u', '[\&]', 'gi'), regexp_replace('abc', '', '-', 'g'), regexp_replace('a  b', '\s+', ' ')
SELECT regexp_replace('abcd', 'a|ab|abc', 'X'), regexp_replace('<a><b>', '<.*?>', ''), regexp_replace(E'a\nb', '^', '>', 'gn')
SELECT id, regexp_replace(name, '[^a-z]', '', 'g') FROM s.t
SELECT regexp_match('foobarbequebaz', 'bar.*que'), regexp_match('foobarbequebaz', '(bar)(beque)'), regexp_match('a', 'x'), regexp_match('a', '(a)|(b)')
SELECT (regexp_match('id=42', '\d+'))[1]::int
SELECT regexp_matches('foobarbequebazilbarfbonk', '(b[^b]+)(b[^b]+)', 'g')
SELECT id, regexp_matches(name, 'a') FROM s.t
SELECT regexp_split_to_array('the quick  fox', '\s+'), regexp_split_to_array('héllo', ''), regexp_split_to_array('a,,b,', ',')
SELECT regexp_split_to_table('the quick fox', '\s*')
SELECT regexp_count('ABCABCAXYaxy', 'A.'), regexp_like('Hello', 'h', 'i'), regexp_substr('number 42', '\d+')
refused: SELECT 'aa' ~ '(a)\1'
refused: SELECT 'ab' ~ 'a(?=b)'
refused: SELECT substring('foobar' similar '%#"o_b#"%' escape '#')

-- Formatting
SELECT id, to_char(ts, 'YYYY-MM-DD HH24:MI:SS.US'), to_char(d, 'DD/MM/YY'), to_char(ts, 'YYYY-MM') FROM s.t
SELECT to_char(timestamp '2002-04-20 17:31:12.66', 'HH12:MI:SS AM MS'), to_char(timestamp '2002-04-20 00:01', 'FMHH:MI a.m.')
SELECT to_char(date '2020-03-01', 'Day, DD Month YYYY'), to_char(date '2020-03-01', 'FMDay, FMDDth FMMonth'), to_char(date '2020-03-22', 'DY dy Mon MON mon DDTH')
SELECT to_char(date '2021-01-03', 'IYYY-IW-ID IDDD'), to_char(date '2021-01-03', 'WW W D DDD Q CC J Y YYY')
SELECT to_char(date '2020-05-05', 'YYYY"Q"Q'), to_char(date '2020-05-05', '"Week" WW "of" yyyy'), to_char(date '2020-05-05', 'yyyymmdd')
SELECT to_char(timestamptz '2020-01-01 10:00+02', 'HH24 OF TZH:TZM'), to_char(timestamp '2020-01-01 10:00', 'SSSS FF3')
SELECT to_char(interval '15h 2m 12s', 'HH24:MI:SS'), to_char(interval '3 days 30 hours', 'DD HH24')
SELECT to_char(125, '999'), to_char(-125, '999'), to_char(5, '999'), to_char(5, '000'), to_char(12, '9990999.9'), to_char(0, '999')
SELECT to_char(125.8::real, '999D9'), to_char(-125.8, '999D99S'), to_char(125.8, 'S999.99'), to_char(-5, '999MI'), to_char(5, '999MI')
SELECT to_char(1485, '9,999'), to_char(485, '9,999'), to_char(1234567.891, '9G999G999D99'), to_char(1234567.891, 'FM999,999,999.00')
SELECT to_char(0.1, '0.9'), to_char(-0.1, '99.99'), to_char(-0.1, 'FM9.99'), to_char(-0.1, 'FM90.99'), to_char(148.5, 'FM999.999'), to_char(148.5, 'FM999.990')
SELECT to_char(12345, '99'), to_char(123.456, '99.99'), to_char(0, '9.99'), to_char(5, 'FM9.99'), to_char(0, 'FM9.99'), to_char(42, 'FM0000')
SELECT id, to_char(price, 'FM$999,999,990.00'), to_char(price, '$99999999.99'), to_char(x, '990.0%') FROM s.t WHERE id <> 4
SELECT to_date('05 Dec 2000', 'DD Mon YYYY'), to_date('20200131', 'YYYYMMDD'), to_date('1/2/20', 'MM/DD/YY'), to_date('2020-03', 'YYYY-MM'), to_date('March 5, 2021', 'Month DD, YYYY')
SELECT to_timestamp('2020-01-31 13:05:09', 'YYYY-MM-DD HH24:MI:SS'), to_timestamp('31.01.2020 01:05 PM', 'DD.MM.YYYY HH12:MI AM')
SELECT to_timestamp('2020-01-31T13:05:09.12', 'YYYY-MM-DD"T"HH24:MI:SS.MS'), to_timestamp('2020-01-31 13:00 -03:30', 'YYYY-MM-DD HH24:MI TZH:TZM'), to_date('2020 060', 'YYYY DDD')
SELECT to_timestamp(1284352323), to_timestamp(1284352323.5)
refused: SELECT to_number('12,454.8-', '99G999D9S')
refused: SELECT to_char(485, 'RN')
refused: SELECT to_char(0.0004859, '9.99EEEE')
refused: SELECT to_char(date '2020-01-01', 'TMMonth')

-- Dates, times and intervals
SELECT date '2001-09-28' + 7, 7 + date '2001-09-28', date '2001-10-01' - 7, date '2001-10-01' - date '2001-09-28'
SELECT date '2001-09-28' + interval '1 hour', date '2001-09-28' + time '03:00', date '2001-09-28' - interval '1 hour'
SELECT id, d + 1, d - '2000-01-01', d + interval '1 month', ts - interval '1 year', ts + '90 minutes' FROM s.t
SELECT timestamp '2001-09-29 03:00' - timestamp '2001-07-27 12:00', timestamp '2001-07-27 12:00' - timestamp '2001-09-29 03:00'
SELECT id, ts - '2020-01-01', ts - d FROM s.t
SELECT timestamp '2020-01-31' + interval '1 month', timestamp '2020-02-29' + interval '1 year', timestamp '2020-03-31' - interval '1 mon 1 day'
SELECT time '01:00' + interval '3 hours', time '23:00' + interval '2 hours', time '05:00' - time '03:00', time '05:00' - interval '6 hours'
SELECT interval '1 day' + interval '1 hour', interval '1 day' - interval '1 hour', - interval '23 hours', - interval '1 year 2 days'
SELECT interval '1 second' * 900, 21 * interval '1 day', interval '1 hour' * 3.5, interval '1 hour' / 1.5, interval '1 month' * 0.5, interval '1 mon 1 day' / 7
SELECT id, n * interval '1 day', (id || ' days')::interval, make_interval(days => id::int) FROM s.t WHERE id <> 4
SELECT interval '1 year 2 months 3 days 4 hours 5 minutes 6.5 seconds', interval '1.5 days', interval '1.5 months', interval '1.5 years', interval '2 weeks'
SELECT interval '1-2', interval '3 4:05:06', interval '-1 day +2 hours', interval '@ 1 day ago', interval '90', interval '1:30', interval '0'
SELECT interval 'P1Y2M3DT4H5M6S', interval 'PT90M', interval '1d 2h', interval '100 ms', interval '1 century', interval '25:00:00'
SELECT interval '3' day, interval '2' month, interval '90' minute, interval '1' year
SELECT interval '1 month' = interval '30 days', interval '25 hours' > interval '1 day', (interval '-1 month 2 days')::text
SELECT age(timestamp '2001-04-10', timestamp '1957-06-13'), age(date '2020-03-01', date '2020-01-31'), age(timestamp '2020-01-01', timestamp '2020-03-15 10:00')
SELECT id, age(ts, d) FROM s.t
SELECT justify_days(interval '65 days'), justify_hours(interval '50 hours'), justify_interval(interval '1 mon -1 hour'), justify_hours(interval '1 day -1 hour')
SELECT id, extract(year FROM ts), extract(month FROM d), extract(day FROM ts), extract(hour FROM ts), extract(minute FROM ts) FROM s.t
SELECT id, extract(second FROM ts), extract(milliseconds FROM ts), extract(microseconds FROM ts), extract(epoch FROM ts), extract(epoch FROM d) FROM s.t
SELECT id, extract(dow FROM d), extract(isodow FROM d), extract(doy FROM d), extract(week FROM d), extract(isoyear FROM d), extract(quarter FROM d) FROM s.t
SELECT id, extract(century FROM d), extract(decade FROM d), extract(millennium FROM d), extract(timezone FROM ts) FROM s.t
SELECT id, date_part('year', d), date_part('second', ts), date_part('epoch', ts), date_part('DOW', ts) FROM s.t
SELECT id, extract(year FROM d) / 3, extract(month FROM d)::int / 3 FROM s.t
SELECT extract(epoch FROM interval '1 year 1 mon 5 days 3 hours'), extract(day FROM interval '40 days 1 minute'), extract(month FROM interval '2 years 13 months'), extract(hour FROM interval '30 hours')
SELECT extract(second FROM interval '75.5 s'), extract(minute FROM interval '-75 min'), extract(year FROM interval '30 months'), date_part('epoch', interval '1 day')
SELECT id, extract(epoch FROM ts - d) / 3600 FROM s.t
SELECT extract(hour FROM time '17:12:28.5'), extract(second FROM time '17:12:28.5'), extract(epoch FROM time '01:00')
SELECT id, date_trunc('day', ts), date_trunc('month', ts), date_trunc('hour', ts), date_trunc('week', ts), date_trunc('second', ts) FROM s.t
SELECT id, date_trunc('year', d), date_trunc('quarter', d), date_trunc('MONTH', d)::date FROM s.t
SELECT date_trunc('century', timestamp '2000-05-05'), date_trunc('millennium', timestamp '2001-05-05'), date_trunc('decade', timestamp '2019-05-05'), date_trunc('milliseconds', timestamp '2019-05-05 1:01:01.1239')
SELECT date_trunc('day', timestamptz '2001-02-16 20:38:40+00', 'Australia/Sydney')
SELECT date_bin('15 minutes', timestamp '2020-02-11 15:44:17', timestamp '2001-01-01'), date_bin('1 day', timestamptz '1990-02-11 15:44+00', '2001-01-01 06:00+00')
SELECT make_date(2013, 7, 15), make_time(8, 15, 23.5), make_timestamp(2013, 7, 15, 8, 15, 23.5), make_timestamptz(2013, 7, 15, 8, 15, 23.5), make_timestamptz(2013, 7, 15, 8, 15, 0, 'America/New_York')
SELECT make_interval(1, 2, 3, 4, 5, 6, 7.5), make_interval(hours => 36), make_interval()
SELECT id, ts AT TIME ZONE 'America/New_York', ts AT TIME ZONE 'utc', ts AT TIME ZONE 'EST', ts AT TIME ZONE 'UTC+3', ts AT TIME ZONE interval '05:30' FROM s.t
SELECT timestamp '2001-02-16 20:38:40' AT TIME ZONE 'America/Denver', timestamp '2020-07-01' AT TIME ZONE 'CET', timezone('asia/tokyo', timestamp '2020-07-01')
SELECT timestamp '2020-03-08 02:30' AT TIME ZONE 'America/New_York', timestamp '2020-11-01 01:30' AT TIME ZONE 'America/New_York'
SELECT id, (ts AT TIME ZONE 'Asia/Tokyo')::date, ts AT TIME ZONE 'UTC' AT TIME ZONE 'Europe/Paris', d AT TIME ZONE 'Asia/Tokyo' FROM s.t
SELECT timestamptz '2020-03-07 12:00' + interval '1 day', timestamptz '2020-03-07 12:00' + interval '24 hours', timestamptz '2020-03-09' - timestamptz '2020-03-08'
SELECT date '1999-01-08', date 'January 8, 1999', date '08-Jan-1999', date '19990108', date '1999-Jan-08', date '1999/1/8', date '1999-01-08 23:00'
SELECT timestamptz '2020-01-01T10:00:00Z', timestamptz '2020-01-01 10:00 +0530', timestamptz '2020-01-01 10:00 PST', timestamptz '2020-07-01 10:00 Europe/London', timestamptz '2020-01-01'
SELECT timestamp '2020-01-01 10:00+05', timestamp '2020-01-01 4:05 PM', timestamp '2020-01-01 24:00', timestamp 'epoch', time '4:05 pm', timetz '04:05-08'
SELECT v::date, v::timestamp, v::timestamptz FROM (VALUES ('2020-01-31 10:00+02'), ('Feb 1 2020')) x(v)
SELECT 'infinity'::timestamp, '-infinity'::date, isfinite('infinity'::timestamptz), isfinite(date '2020-01-01'), 'infinity'::date > '9999-01-01'
SELECT (date '2001-02-16', date '2001-12-21') OVERLAPS (date '2001-10-30', date '2002-10-30'), (date '2001-10-29', date '2001-10-30') OVERLAPS (date '2001-10-30', date '2001-10-31')
SELECT now() > '2020-01-01', current_date = now()::date, current_timestamp = now(), localtimestamp = now()::timestamp, 'today'::date = current_date, current_date - 'yesterday'::date
SELECT id FROM s.t WHERE ts < now() - interval '1 day' AND d <= current_date - 30
SELECT min(d), max(ts), max(ts) - min(ts), max(d) - min(d) FROM s.t
SELECT sum(ts - d), avg(ts - d), max(ts - d) FROM s.t
refused: SELECT date '0099-01-08 BC'
refused: SELECT date_trunc('hour', interval '2 days 3 hours 40 minutes')
refused: SELECT extract(julian FROM date '2006-01-01')
refused: SELECT interval '1 2:03' day to minute
refused: SELECT date_part(unit, date '2020-01-01') FROM (VALUES ('year')) x(unit)

-- JSON
SELECT id, doc -> 'a', doc ->> 'a', doc -> 0, doc ->> -1, doc -> 'a' -> 'b', doc -> 'a' ->> 'b' FROM s.t
SELECT id FROM s.t WHERE id > 0 AND doc->>'a' = '1'
SELECT id FROM s.t WHERE doc->>'a' IS NOT NULL OR doc->>0 = '1'
SELECT id, doc #> '{a,b}', doc #>> '{a,b}', doc #>> '{}', doc #> ARRAY['1'] FROM s.t
SELECT id, (doc->>'a')::int + 1, 'v' || (doc->>'a') FROM s.t WHERE id = 1
SELECT '{"a": [1,  2], "b": null}'::json -> 'a', '{"b": null}'::json -> 'b', '{"b": null}'::json ->> 'b', '{"a": "x\ny"}'::json ->> 'a', '{"a":1,"a":2}'::json -> 'a'
SELECT '{"a.b": 1, "$": 2}'::json ->> 'a.b', '{"0": 1}'::json -> 0, '[1]'::json -> '0', '{"a": 1.50}'::json ->> 'a', '"x"'::json ->> 'a'
SELECT '{"bb":1, "a":[1,{"z":1e2,"y":"\u00e9"}], "a":[true,null], "ccc":1.50}'::jsonb, ' 5 '::jsonb, '"a\/b"'::jsonb
SELECT id, doc::jsonb, doc::jsonb -> 'a', doc::jsonb::json, doc::jsonb::text FROM s.t
SELECT id FROM s.t WHERE doc::jsonb @> '{"a": 1}'
SELECT id FROM s.t WHERE doc::jsonb = '{ "a": 1 }'
SELECT '[1,2,3]'::jsonb @> '[3,1]', '[1,[2]]'::jsonb @> '[2]', '["a"]'::jsonb @> '"a"', '{"a":{"b":1,"c":2}}'::jsonb @> '{"a":{"b":1.0}}', '{"b":2}'::jsonb <@ '{"a":1,"b":2}', '{"a":[1]}'::jsonb @> '{"a":1}'
SELECT id, doc::jsonb ? 'a', doc::jsonb ?| ARRAY['a', 'z'], doc::jsonb ?& ARRAY['a', 'z'], '["a"]'::jsonb ? 'a' FROM s.t
SELECT '["a"]'::jsonb || '["b"]', '{"a":1,"b":1}'::jsonb || '{"b":2}', '[1]'::jsonb || '3', '{"a":1}'::jsonb || '42'
SELECT '{"a":1,"b":2}'::jsonb - 'a', '["a","b"]'::jsonb - 'a', '[1,2,3]'::jsonb - -1, '{"a":1,"b":2}'::jsonb - '{a,b}'::text[], '["a",{"b":1}]'::jsonb #- '{1,b}'
SELECT jsonb_set('[{"f1":1},2]', '{0,f1}', '[2,3]'), jsonb_set('{"a":1}', '{b}', '2'), jsonb_set('{"a":1}', '{b}', '2', false), jsonb_set('[1]', '{9}', '2')
SELECT ('{"a":{"b":1}}'::jsonb)['a']['b'], ('[1,2]'::jsonb)[1], '1.5'::jsonb::numeric, 'true'::jsonb::bool, ('{"a":7}'::jsonb -> 'a')::int
SELECT id, json_typeof(doc), jsonb_typeof(doc::jsonb -> 'a'), json_typeof('null'), json_typeof('-1.5'), json_typeof('"a"'), json_typeof('true') FROM s.t
SELECT json_array_length('[1,2,[3,4]]'), jsonb_array_length('[]')
SELECT json_extract_path('{"a":{"b":[1]}}', 'a', 'b'), jsonb_extract_path_text('{"a":{"b":"x"}}', 'a', 'b'), json_extract_path_text('[[5]]', '0', '0')
SELECT json_object_keys('{"f1":"abc","f0":{"f3":"a"}}')
SELECT * FROM json_each('{"a":"foo", "b":[1, 2]}')
SELECT * FROM jsonb_each_text('{"a":"foo", "b":null, "c":{"d":1}}')
SELECT * FROM json_array_elements('[1,true, [2,false]]')
SELECT e, e.value FROM jsonb_array_elements_text('["foo", 1, null]') e
SELECT t.id, e.key, e.value FROM s.t, json_each(doc) e WHERE json_typeof(doc) = 'object' AND id IN (1, 4)
SELECT e ->> 'k', n FROM jsonb_array_elements('[{"k":1},{"k":2}]') WITH ORDINALITY x(e, n)
SELECT to_json('Fred said "Hi."'::text), to_json(1.50), to_json(true), to_json(ARRAY[1, NULL]), to_json(NULL::int), to_jsonb(ARRAY['a'])
SELECT id, to_json(ts), to_json(d), to_json(x), to_json(ts::timestamp), to_json(doc), to_json(interval '1 day') FROM s.t
SELECT row_to_json(x), to_jsonb(x) FROM (SELECT id, name, price, ok FROM s.t) x
SELECT row_to_json(row(1, 'foo')), array_to_json('{1,5}'::int[])
SELECT id, json_build_object('id', id, 'name', name, 'doc', doc), json_build_array(id, n, 'x', NULL), json_build_object() FROM s.t
SELECT id, jsonb_build_object('name', name, 'id', id, 1, jsonb_build_array(price, ok)) FROM s.t
SELECT json_agg(n ORDER BY id), jsonb_agg(name ORDER BY id), json_object_agg(id, name ORDER BY id), jsonb_object_agg(id, n) FROM s.t
SELECT jsonb_agg(x ORDER BY id), jsonb_agg(id) FILTER (WHERE false) FROM (SELECT id, name FROM s.t) x
SELECT jsonb_strip_nulls('[{"f1":1, "f2":null}, null]'), jsonb_pretty('[{"f1":1,"f2":[]}, 2]')
refused: SELECT jsonb_path_query('{"a":[1,2]}', '$.a[*]')
refused: SELECT * FROM json_to_record('{"a":1}') AS x(a int)
refused: SELECT doc::jsonb FROM s.t ORDER BY 1

-- Arrays
SELECT ARRAY[1, 2, 3], ARRAY[1, 2.5], ARRAY['a b', NULL, '', 'x"y', 'null'], ARRAY[true], ARRAY[]::int[], ARRAY[date '2020-01-01']
SELECT '{1,2,NULL}'::int[], '{a,"b c", d }'::text[], '{}'::text[], '{1.5,2.5}'::float8[], ARRAY['1', '2']::int[], '{t,f}'::bool[]
SELECT v::int[], v::text[], v::int[]::text FROM (VALUES ('{1, 2}'), ('{}')) x(v)
SELECT (ARRAY[10, 20, 30])[1], (ARRAY[10, 20, 30])[0], (ARRAY[10, 20, 30])[-1], (ARRAY[10, 20, 30])[4], (ARRAY[10])[NULL]
SELECT a[2:3], a[:2], a[2:], a[0:1], a[3:2], a[2:9], a[-1:2], a[1:-1] FROM (SELECT ARRAY[1, 2, 3] a) x
SELECT ARRAY[1, 2] || ARRAY[3], ARRAY[1] || 2, 0 || ARRAY[1], ARRAY[1] || '{2,3}', ARRAY[1] || NULL::int[], ARRAY['a'] || 'b'::text
SELECT array_append(ARRAY[1, 2], 3), array_prepend(1, ARRAY[2, 3]), array_cat(ARRAY[1], ARRAY[2]), array_append(NULL::int[], 1), array_append(ARRAY[1], NULL)
SELECT ARRAY[1, 4, 3] @> ARRAY[3, 1, 3], ARRAY[2, 2, 7] <@ ARRAY[1, 7, 4, 2], ARRAY[1, 4] && ARRAY[2, 1], ARRAY[1, NULL] @> ARRAY[NULL::int], ARRAY[1] @> '{}'
SELECT ARRAY[1, 2] = ARRAY[1, 2], ARRAY[1, 2] < ARRAY[1, 3], ARRAY[1, NULL] = ARRAY[1, NULL], ARRAY[1] < ARRAY[1, 0], ARRAY[1, NULL] > ARRAY[1, 5]
SELECT array_length(ARRAY[1, 2], 1), array_length(ARRAY[]::int[], 1), array_length(ARRAY[1], 2), cardinality(ARRAY[1, NULL]), cardinality('{}'::int[])
SELECT array_lower(ARRAY[5], 1), array_upper(ARRAY[1, 8, 3], 1), array_ndims(ARRAY[1]), array_dims(ARRAY[1, 2]), array_upper('{}'::int[], 1)
SELECT array_position(ARRAY['sun', 'mon'], 'mon'), array_position(ARRAY[1], 2), array_position(ARRAY[1, NULL], NULL), array_positions(ARRAY['A', 'B', 'A'], 'A')
SELECT array_remove(ARRAY[1, 2, 3, 2], 2), array_remove(ARRAY[1, NULL], NULL), array_replace(ARRAY[1, 2, 5], 5, 3)
SELECT array_to_string(ARRAY[1, 2, NULL, 5], ','), array_to_string(ARRAY[1, NULL], ',', '*'), array_to_string('{}'::int[], ','), array_to_string(ARRAY[true], '')
SELECT id FROM s.t WHERE id = ANY (ARRAY[1, 3, 9])
SELECT id FROM s.t WHERE id = ANY ('{1,2}') AND name <> ALL ('{alpha}')
SELECT id FROM s.t WHERE id = ANY ('{}')
SELECT id, n > ALL (ARRAY[0, 5]), n < ANY (ARRAY[0, NULL]), n = ANY (NULL::int[]), n <> ALL ('{}'::int[]), n = SOME (ARRAY[id, 8]) FROM s.t
SELECT ARRAY(SELECT id FROM s.t ORDER BY id DESC), ARRAY(SELECT name FROM s.t WHERE false)
SELECT id, ARRAY(SELECT amount FROM s.u WHERE t_id = t.id ORDER BY u.id) FROM s.t
SELECT array_agg(id ORDER BY id DESC), array_agg(name ORDER BY id), array_agg(DISTINCT ok ORDER BY ok), array_agg(id) FILTER (WHERE false) FROM s.t
SELECT (array_agg(name ORDER BY n DESC))[1], array_agg(price ORDER BY id), array_agg(ts ORDER BY id) FROM s.t
refused: SELECT ARRAY[[1, 2], [3, 4]]
refused: SELECT array_fill(7, ARRAY[3])

-- Functions that return sets
SELECT generate_series(1, 3)
SELECT g FROM generate_series(1, 2) g
SELECT * FROM generate_series(5, 1, -2)
SELECT * FROM generate_series(4, 3)
SELECT x.n * 2, x FROM generate_series(1::bigint, 3) x(n)
SELECT sum(g), count(*) FROM generate_series(1, 100000) g
SELECT * FROM generate_series('2008-03-01 00:00'::timestamp, '2008-03-02 12:00', '10 hours')
SELECT d::date FROM generate_series(date '2020-01-30', date '2020-02-02', interval '1 day') d
SELECT * FROM generate_series(timestamp '2020-01-31', '2020-04-30', '1 month')
SELECT id, generate_series(1, id) FROM s.t WHERE id < 3
SELECT generate_series(1, 2), generate_series(1, 3)
SELECT generate_series(1, 3) * 10 + 1 AS v ORDER BY v DESC LIMIT 2
SELECT t.id, g FROM s.t, generate_series(1, t.id) g WHERE t.id < 4
SELECT t.id, g FROM s.t LEFT JOIN LATERAL generate_series(3, t.id) g ON true
SELECT unnest(ARRAY[1, 2]), unnest(ARRAY['a'])
SELECT * FROM unnest(ARRAY[1, 2], ARRAY['foo', 'bar', 'baz']) AS x(a, b)
SELECT * FROM unnest(ARRAY['a', 'b']) WITH ORDINALITY
SELECT id, word FROM s.t, unnest(string_to_array(name, 'l')) word
SELECT generate_subscripts(ARRAY[7, 8], 1), unnest(NULL::int[])
SELECT * FROM upper('a'), abs(-1) x
refused: SELECT * FROM generate_series(1.1, 4, 1.3)

-- Aggregates
SELECT count(*), count(n), count(DISTINCT ok), sum(n), sum(price), sum(id::int), sum(x) FROM s.t
SELECT avg(n), avg(id), avg(price), avg(x), avg(id::int2) FROM s.t
SELECT min(n), max(price), min(name), max(name), min(x), bool_and(ok), bool_or(ok), every(id > 0) FROM s.t
SELECT count(*), sum(n), avg(n), max(name), string_agg(name, ','), bool_or(ok) FROM s.t WHERE false
SELECT sum(id) / count(*), sum(id::int) / count(*), count(*) / 3, count(n) * 100 / count(*), count(n)::float / count(*) FROM s.t
SELECT kind, round(avg(amount), 2), round(100.0 * count(*) / sum(count(*)) OVER (), 1) FROM s.u GROUP BY kind
SELECT kind, sum(amount) / sum(quantity), sum(amount * quantity), avg(quantity) FROM s.u GROUP BY 1
SELECT kind, avg(amount) FROM s.u GROUP BY kind HAVING avg(amount) > 10 ORDER BY avg(amount) DESC
SELECT kind, sum(amount / quantity) FROM s.u GROUP BY kind
SELECT string_agg(name, ', ' ORDER BY name DESC), string_agg(DISTINCT ok::text, '|' ORDER BY ok::text) FROM s.t
SELECT count(*) FILTER (WHERE ok), sum(n) FILTER (WHERE n < 100), avg(id) FILTER (WHERE ok), avg(DISTINCT id / 2) FROM s.t
SELECT bit_and(id), bit_or(id), bit_xor(id::int) FROM s.t
SELECT round(stddev(amount), 6), round(var_pop(quantity), 6), round(stddev_pop(amount::float8)::numeric, 6), round(variance(amount), 4) FROM s.u
SELECT round(corr(amount, quantity)::numeric, 8), round(covar_pop(amount, quantity)::numeric, 8), round(regr_slope(amount, quantity)::numeric, 8), regr_count(amount, quantity) FROM s.u
SELECT stddev(id), corr(id, n), var_samp(x) FROM s.t WHERE id = 1
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY quantity), percentile_disc(0.5) WITHIN GROUP (ORDER BY amount), mode() WITHIN GROUP (ORDER BY kind) FROM s.u
SELECT percentile_cont(ARRAY[0.25, 0.75]) WITHIN GROUP (ORDER BY id), percentile_disc(0.25) WITHIN GROUP (ORDER BY id DESC), percentile_disc(0.5) WITHIN GROUP (ORDER BY name) FROM s.t
SELECT kind, t_id, sum(quantity), grouping(kind, t_id) FROM s.u GROUP BY ROLLUP (kind, t_id)
SELECT kind, t_id, count(*) FROM s.u GROUP BY CUBE (kind, t_id)
SELECT kind, t_id, count(*) FROM s.u GROUP BY GROUPING SETS ((kind), (t_id, kind), ())
SELECT upper(kind) AS k, count(*) FROM s.u GROUP BY k ORDER BY k DESC
SELECT quantity / 2 AS quantity, count(*) FROM s.u GROUP BY quantity
SELECT amount / 3, amount / 3 + 1, count(*) FROM s.u GROUP BY amount / 3
SELECT floor(amount / 10) * 10 AS bucket, count(*) FROM s.u GROUP BY 1 ORDER BY 1
SELECT date_trunc('day', ts) AS day, count(*) FROM s.t GROUP BY 1 ORDER BY 1
SELECT to_char(d, 'YYYY') y, extract(month FROM d) m, count(*) FROM s.t GROUP BY y, m
SELECT CASE WHEN n > 0 THEN 'up' ELSE 'down' END, count(*) FROM s.t GROUP BY 1
SELECT 'all' AS k, count(*) FROM s.t GROUP BY 1
SELECT count(*) FROM s.t HAVING count(*) > 100
differs: SELECT stddev(amount) FROM s.u
SELECT id, name FROM s.t GROUP BY id
SELECT id FROM s.t GROUP BY id HAVING name = 'alpha'
SELECT t.id, count(u.id) FROM s.t LEFT JOIN s.u ON u.t_id = t.id GROUP BY t.id ORDER BY t.price DESC LIMIT 2
SELECT DISTINCT ON (ok) id FROM s.t GROUP BY id ORDER BY ok, x
refused: SELECT rank(2) WITHIN GROUP (ORDER BY id) FROM s.t

-- Windows
SELECT id, row_number() OVER (ORDER BY n), rank() OVER (ORDER BY ok), dense_rank() OVER (ORDER BY ok DESC) FROM s.t
SELECT id, row_number() OVER (ORDER BY n DESC), row_number() OVER (ORDER BY n NULLS FIRST) FROM s.t
SELECT id, percent_rank() OVER w, cume_dist() OVER w, ntile(3) OVER w FROM s.t WINDOW w AS (ORDER BY id)
SELECT id, lag(n) OVER w, lead(n, 2) OVER w, lag(name, 1, 'none') OVER w, lag(price, 1, 0) OVER w FROM s.t WINDOW w AS (ORDER BY id)
SELECT id, first_value(name) OVER w, last_value(name) OVER w, nth_value(name, 2) OVER w FROM s.t WINDOW w AS (ORDER BY id)
SELECT id, sum(quantity) OVER (PARTITION BY kind ORDER BY id), avg(amount) OVER (PARTITION BY kind), count(*) OVER () FROM s.u
SELECT id, sum(quantity) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING), avg(quantity) OVER (ORDER BY id ROWS 2 PRECEDING) FROM s.u
SELECT id, sum(quantity) OVER (ORDER BY t_id), sum(quantity) OVER (ORDER BY t_id GROUPS 1 PRECEDING), sum(quantity) OVER (ORDER BY t_id RANGE BETWEEN 1 PRECEDING AND CURRENT ROW EXCLUDE CURRENT ROW) FROM s.u
SELECT id, count(*) OVER (ORDER BY ts RANGE BETWEEN '1 day' PRECEDING AND CURRENT ROW) FROM s.t
SELECT id, max(amount) OVER (p ORDER BY id), array_agg(id) OVER (p ORDER BY id) FROM s.u WINDOW p AS (PARTITION BY kind)
SELECT id, amount / sum(amount) OVER (PARTITION BY kind), amount - lag(amount) OVER (ORDER BY id) FROM s.u
SELECT id, count(*) FILTER (WHERE quantity > 2) OVER (ORDER BY id) FROM s.u
SELECT * FROM (SELECT id, kind, rank() OVER (PARTITION BY kind ORDER BY amount DESC) r FROM s.u) x WHERE r = 1

-- Order, limits and sets
SELECT * FROM s.t ORDER BY id
SELECT id FROM s.t ORDER BY n
SELECT id FROM s.t ORDER BY n DESC
SELECT id FROM s.t ORDER BY n DESC NULLS LAST
SELECT id FROM s.t ORDER BY name NULLS FIRST
SELECT id, ok FROM s.t ORDER BY 2 DESC, 1 DESC
SELECT -id AS id FROM s.t ORDER BY id
SELECT -id AS id FROM s.t ORDER BY id + 0
SELECT id FROM s.t ORDER BY ts DESC LIMIT 1
SELECT id FROM s.t ORDER BY id LIMIT 2 OFFSET 1
SELECT id FROM s.t ORDER BY id OFFSET 1 ROW FETCH FIRST 2 ROWS ONLY
SELECT id FROM s.t ORDER BY id FETCH FIRST ROW ONLY
SELECT id FROM s.t ORDER BY id LIMIT ALL OFFSET 3
SELECT id FROM s.t ORDER BY id LIMIT NULL
SELECT id FROM s.t ORDER BY id LIMIT (SELECT 2)
SELECT id, price / 7 AS v FROM s.t ORDER BY v DESC
SELECT DISTINCT kind FROM s.u ORDER BY kind DESC
SELECT DISTINCT quantity / 2.0 FROM s.u ORDER BY 1
SELECT DISTINCT ON (kind) kind, id FROM s.u ORDER BY kind, amount DESC
SELECT id FROM s.t UNION SELECT t_id FROM s.u ORDER BY 1 DESC
SELECT id, name FROM s.t UNION ALL SELECT 0.5, NULL ORDER BY id
SELECT id FROM s.t INTERSECT SELECT t_id FROM s.u
SELECT t_id FROM s.u EXCEPT ALL SELECT id FROM s.t
SELECT 1 UNION SELECT 2 INTERSECT SELECT 3 EXCEPT SELECT 4
SELECT d FROM s.t UNION SELECT '2000-01-01' UNION SELECT ts FROM s.t
(SELECT id FROM s.t ORDER BY id DESC LIMIT 1) UNION ALL (SELECT id FROM s.t ORDER BY id LIMIT 1) ORDER BY id
((SELECT 1) UNION (SELECT 2)) ORDER BY 1 DESC LIMIT 1
VALUES (1, 'a'), (2.5, NULL) ORDER BY 1 DESC
TABLE s.u
refused: SELECT id FROM s.t ORDER BY ok FETCH FIRST 1 ROW WITH TIES
refused: SELECT id FROM s.t TABLESAMPLE SYSTEM (100)

-- Joins, subqueries and WITH
SELECT t.id, u.id FROM s.t JOIN s.u ON u.t_id = t.id
SELECT t.id, u.id FROM s.t LEFT JOIN s.u ON u.t_id = t.id AND u.amount > 10
SELECT t.id, u.id FROM s.t RIGHT OUTER JOIN s.u ON u.t_id = t.id
SELECT t.id, u.id FROM s.t FULL JOIN s.u ON u.t_id = t.id
SELECT * FROM s.t JOIN s.u USING (id)
SELECT id, t.id, u.id FROM s.t FULL JOIN s.u USING (id)
SELECT * FROM (SELECT id, n FROM s.t) a NATURAL RIGHT JOIN (SELECT id, kind FROM s.u) b
SELECT count(*) FROM s.t CROSS JOIN s.u, s.t AS again
SELECT a.id, b.id, c.id FROM s.t a LEFT JOIN (s.u b JOIN s.t c ON c.id = b.quantity) ON b.t_id = a.id
SELECT a.id, b.id, c.id FROM s.t a LEFT JOIN s.u b ON b.t_id = a.id JOIN s.t c ON c.id = a.id
SELECT a.id, b.id FROM s.t a LEFT JOIN s.u b JOIN s.t c ON c.id = b.quantity ON b.t_id = a.id
SELECT s.t.id, t.*, "t"."name" FROM "s"."t" WHERE s.t.id = 1
SELECT x.a, x.name FROM s.t AS x(a) WHERE a = 2
SELECT t.id, l.amount FROM s.t, LATERAL (SELECT amount FROM s.u WHERE t_id = t.id ORDER BY amount DESC LIMIT 1) l
SELECT t.id, l.total FROM s.t LEFT JOIN LATERAL (SELECT sum(amount) total FROM s.u WHERE t_id = t.id) l ON true
SELECT id, (SELECT count(*) FROM s.u WHERE t_id = t.id), (SELECT max(id) FROM s.u) FROM s.t
SELECT id FROM s.t WHERE EXISTS (SELECT FROM s.u WHERE t_id = t.id)
SELECT id, EXISTS (SELECT 1 FROM s.u WHERE t_id = t.id), NOT EXISTS (SELECT * FROM s.u WHERE false) FROM s.t
SELECT id, id IN (SELECT t_id FROM s.u), id NOT IN (SELECT t_id FROM s.u), n IN (SELECT amount FROM s.u) FROM s.t
SELECT id, id > ALL (SELECT t_id FROM s.u WHERE t_id < 3), id < ANY (SELECT t_id FROM s.u) FROM s.t
SELECT id FROM s.u WHERE (kind, amount) IN (SELECT kind, max(amount) FROM s.u GROUP BY 1)
SELECT id, (id, n) NOT IN (SELECT t_id, quantity FROM s.u) FROM s.t
SELECT id FROM s.u WHERE amount > (SELECT avg(amount) FROM s.u)
SELECT ((SELECT 1) + 1), (SELECT 'a'), (VALUES (2))
SELECT * FROM (SELECT 1 AS a, 2 AS a, 3 AS "A", 4) x
SELECT x::text, (x).id FROM (SELECT id, name FROM s.t) x
SELECT v FROM (SELECT price / 3 AS v FROM s.t) x WHERE v > 1
WITH big AS (SELECT * FROM s.u WHERE amount > 10), n(k, c) AS MATERIALIZED (SELECT kind, count(*) FROM big GROUP BY 1) SELECT * FROM n
WITH t AS (SELECT 1 AS id) SELECT t.id, x.id FROM t, (WITH t AS (SELECT id + 1 AS id FROM t) SELECT * FROM t) x
WITH RECURSIVE c(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM c WHERE n < 5) SELECT sum(n) FROM c
WITH RECURSIVE c AS (SELECT 1 AS n, 'a'::text AS path UNION SELECT n * 2, path || n FROM c WHERE n < 8) SELECT * FROM c
WITH RECURSIVE c(v) AS (SELECT 100::numeric UNION ALL SELECT v * 1.05 FROM c WHERE v < 115) SELECT round(v, 4) FROM c
WITH RECURSIVE c AS (SELECT 1 AS v UNION SELECT 2.5) SELECT * FROM c
select /* a /* nested */ comment */ ID as "Key", NAME label from S.T where Id = 1 -- the end

-- What reports ask
SELECT kind, sum(amount), sum(amount) / (SELECT sum(amount) FROM s.u) AS share FROM s.u GROUP BY kind ORDER BY share DESC
SELECT kind, sum(CASE WHEN quantity > 2 THEN 1 ELSE 0 END) / count(*) FROM s.u GROUP BY kind
SELECT kind, sum(CASE WHEN quantity > 2 THEN 1.0 ELSE 0 END) / count(*) FROM s.u GROUP BY kind
SELECT kind, sum(amount * quantity) / nullif(sum(quantity), 0) AS mean FROM s.u GROUP BY kind HAVING count(*) > 1
SELECT id, round((amount / lag(amount) OVER (ORDER BY id) - 1) * 100, 1) FROM s.u
SELECT id, round(amount * 1.19, 2), ceil(amount / 5) * 5, trunc(amount, 1), amount::int % 2 FROM s.u
SELECT round(exp(avg(ln(amount))), 6), round(power(max(amount) / min(amount), 1.0 / 3), 6) FROM s.u
SELECT coalesce(sum(amount), 0), coalesce(avg(quantity), 0), coalesce(max(kind), '-') FROM s.u WHERE id < 0
SELECT max(amount / quantity)::numeric(10, 4), min(amount / 2) FROM s.u
SELECT count(DISTINCT (kind, t_id)), count(DISTINCT lower(kind)) FROM s.u
SELECT (date_trunc('month', d) + interval '1 month - 1 day')::date FROM s.t
SELECT id, (date_trunc('week', d + interval '1 day') - interval '1 day')::date, d - (extract(dow FROM d))::int FROM s.t
SELECT id, extract(year FROM age(date '2024-03-01', d))::int, (date '2024-03-01' - d) / 365 FROM s.t
SELECT id, extract(year FROM d) || '-Q' || extract(quarter FROM d), lpad(extract(month FROM d)::text, 2, '0') FROM s.t
SELECT id, to_timestamp(floor(extract(epoch FROM ts) / 3600) * 3600) FROM s.t
SELECT id, CAST(extract(epoch FROM ts) * 1000 AS bigint), CAST(ts AS date) = d FROM s.t
SELECT g::date, count(t.id) FROM generate_series('2019-12-31'::date, '2020-01-03', '1 day') g LEFT JOIN s.t ON t.ts::date = g::date GROUP BY 1 ORDER BY 1
SELECT id FROM s.t WHERE ts BETWEEN '2020-01-01' AND '2020-01-02'
SELECT id FROM s.t WHERE ts::date = '2020-01-02'
SELECT id FROM s.t WHERE ts >= TO_TIMESTAMP('2020-01-02 00:00:00.000000', 'YYYY-MM-DD HH24:MI:SS.US') AND d < TO_DATE('2021-01-01', 'YYYY-MM-DD')
SELECT id FROM s.t WHERE lower(name) LIKE '%' || lower('LT') || '%' OR name IS NULL
SELECT id, CASE WHEN length(name) > 5 THEN left(name, 3) || '…' ELSE name END AS short FROM s.t
SELECT id, nullif(trim(split_part(name, '_', 2)), ''), substring(name, 1, position('a' IN name)) FROM s.t
SELECT "source"."kind" AS "kind", COUNT(*) AS "count" FROM (SELECT "s"."u"."kind" AS "kind" FROM "s"."u") AS "source" GROUP BY "source"."kind" ORDER BY "source"."kind" ASC
SELECT "t0"."id", CAST("t0"."n" AS DOUBLE PRECISION) / 3 AS "third" FROM "s"."t" AS "t0" WHERE "t0"."name" = 'alpha'
SELECT t.id, t.n / CAST(3 AS NUMERIC) AS anon_1, FLOOR(t.x / 2) AS anon_2 FROM s.t WHERE (t.name LIKE '%' || 'a' || '%' ESCAPE '/')
SELECT "_"."id", "_"."name" FROM "s"."t" "_" WHERE "_"."id" = 1 LIMIT 1000001
SELECT TRUE AS "_" FROM "s"."t" WHERE 1 <> 1 LIMIT 0
SELECT 1 AS "a""b", 2 AS "select", 3 AS order
SELECT id, n::float8 / 7, (n / 7)::float8, x::real, ok::int FROM s.t WHERE id < 4
SELECT sum(ok::int), avg(ok::int), count(*) - count(ok) FROM s.t
SELECT id % 2 AS parity, string_agg(id::text, '+' ORDER BY id) FROM s.t GROUP BY id % 2
SELECT kind, array_to_string(array_agg(DISTINCT t_id ORDER BY t_id), '/') FROM s.u GROUP BY kind
SELECT width_bucket(amount, 0, 50, 5) AS bucket, count(*) FROM s.u GROUP BY bucket
SELECT id, ntile(2) OVER (ORDER BY amount DESC, id), sum(amount) OVER (ORDER BY id) / sum(amount) OVER () > 0.5 FROM s.u
SELECT id, extract(epoch FROM lead(ts) OVER (ORDER BY ts) - ts) / 60 FROM s.t

-- What tools ask
SELECT current_schema(), current_schemas(true), current_setting('standard_conforming_strings'), current_setting('no.such', true)
SELECT pg_catalog.format_type(20, NULL), format_type(1700, 786438), format_type(1016, -1), format_type(1043, 14)
SELECT 'int4'::regtype::oid, 'timestamp with time zone'::regtype::text, 1184::regtype::text, to_regtype('nothing')::text, 'text[]'::regtype::oid
SELECT 's.t'::regclass::text, to_regclass('s.nothing')::text, 'pg_class'::regclass::oid, 's'::regnamespace::text
SELECT column_name::text, data_type::text, udt_name::text, numeric_precision::int, numeric_scale::int, datetime_precision::int, ordinal_position::int FROM information_schema.columns WHERE table_schema = 's' AND table_name = 't'
SELECT table_name::text, table_type::text FROM information_schema.tables WHERE table_schema = 's' AND table_type = 'BASE TABLE'
SELECT c.constraint_name::text, k.column_name::text FROM information_schema.table_constraints c JOIN information_schema.key_column_usage k USING (constraint_schema, constraint_name) WHERE c.table_name = 'u' AND constraint_type = 'PRIMARY KEY'
SELECT a.attname, format_type(a.atttypid, a.atttypmod), a.attnum, a.attlen FROM pg_attribute a WHERE a.attrelid = 's.t'::regclass AND a.attnum > 0 AND NOT a.attisdropped
SELECT c.relname, c.relkind, c.relnatts FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = 's' AND c.relkind IN ('r', 'i')
SELECT conname, contype, conkey, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 's.u'::regclass AND contype = 'p'
SELECT indkey::text, indkey[0], indisprimary, pg_get_indexdef(indexrelid), pg_get_indexdef(indexrelid, 1, false), indrelid::regclass::text FROM pg_index WHERE indrelid = 's.u'::regclass
SELECT a.attname FROM pg_index i JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = ANY (i.indkey) WHERE i.indrelid = 's.t'::regclass
SELECT (information_schema._pg_expandarray(indkey)).n, unnest(indkey), generate_subscripts(indkey, 1) FROM pg_index WHERE indrelid = 's.t'::regclass
SELECT typname, typlen, typcategory, typelem, typarray, typinput::text, typreceive::text FROM pg_type WHERE oid IN (16, 20, 25, 114, 701, 1016, 1082, 1184, 1186, 1700, 2950, 3802)
SELECT schemaname, tablename FROM pg_tables WHERE schemaname = 's'
SELECT indexname, indexdef FROM pg_indexes WHERE schemaname = 's'
SELECT obj_description('s.t'::regclass, 'pg_class'), col_description('s.t'::regclass, 1), has_table_privilege('s.t', 'select'), pg_is_in_recovery()

-- Where the answers differ
differs: SELECT v::text FROM (SELECT 1 / 4.0 AS v UNION ALL SELECT 2.5) x
SELECT v FROM (SELECT 0.000000001 / 3 AS v) x
differs: SELECT max(v) FROM (SELECT 0.000000001 / 3 AS v) x
differs: SELECT '{"a": 1.0}'::jsonb = '{"a": 1}'::jsonb
differs: SELECT json_agg(x) FROM (SELECT id FROM s.t ORDER BY id) x
differs: SELECT upper('straße')
differs: SELECT row(1, 'a')
SELECT id, (SELECT count(*) FROM s.u WHERE t_id = ANY (ARRAY[t.id, t.n])), n <> ALL (ARRAY[id, 8]), id = ANY (ARRAY[n, 3]), n = ANY ((ARRAY[id])[2:3]) FROM s.t

-- Reports
SELECT t.id, upper(t.name), t.price, count(u.id), sum(u.amount * t.price) FROM s.t LEFT JOIN s.u ON u.t_id = t.id GROUP BY t.id
SELECT u.*, count(t.id) FROM s.u LEFT JOIN s.t ON u.t_id = t.id GROUP BY u.id ORDER BY u.id
SELECT t.id, count(u.*), count(u), count(DISTINCT u.*), count(t.*) FROM s.t LEFT JOIN s.u ON u.t_id = t.id GROUP BY 1
SELECT u.id, t IS NULL, row_to_json(t) IS NULL, to_jsonb(u) ->> 'kind', t::text IS NULL FROM s.t FULL JOIN s.u ON u.t_id = t.id
SELECT t.id, jsonb_agg(u ORDER BY u.id) FROM s.u RIGHT JOIN s.t ON u.t_id = t.id GROUP BY 1
differs: SELECT count(x) FROM (SELECT 1) one LEFT JOIN (SELECT NULL::int AS a) x ON true
WITH r AS (SELECT round(100.0 * count(*) FILTER (WHERE ok) / count(*)) AS share FROM s.t) SELECT share || '%' FROM r
SELECT ceil(amount / 7) || '', floor(avg(amount))::text, max(trunc(amount))::text FROM s.u GROUP BY ceil(amount / 7)
WITH a AS (SELECT kind, avg(amount) AS mean FROM s.u GROUP BY kind) SELECT kind, mean::text, (mean * 2)::text FROM a ORDER BY mean
SELECT p::text, p::text::float8 FROM (SELECT ('{"p": 1.50}'::jsonb ->> 'p')::numeric AS p) x
SELECT * FROM (SELECT amount / 3 AS third FROM s.u ORDER BY 1 DESC LIMIT 3) x WHERE third > 5 ORDER BY third
SELECT third > 5, count(*) FROM (SELECT amount / 4 AS third FROM s.u) x GROUP BY third ORDER BY third
SELECT * FROM (SELECT amount / 4 AS part FROM s.u) x GROUP BY 1 ORDER BY 1
SELECT string_agg(DISTINCT kind, ','), array_agg(DISTINCT quantity), jsonb_agg(DISTINCT quantity * 3), json_agg(DISTINCT kind) FROM s.u
SELECT date_trunc('second', current_timestamp(0)) = current_timestamp(0), localtimestamp(3) > '2020-01-01'
