"""In each table, a line's answers are separated by two spaces."""

import subprocess
import sys
import textwrap
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sc_modules import extract_answer
from sc_modules.core.answers import Field, SameAnswer

SAME = r"""
1000  1,000  1 000  1'000  1000.0  1e3  10^3  10³  one thousand  1 thousand  **1,000**  $1{,}000$  \boxed{1000}
1234.5  1.234,5  1,234.50  \frac{2469}{2}  1.2345 \times 10^{3}
143850  1,43,850
-3  −3  minus three  negative 3  -\frac{6}{2}  \sqrt[3]{-27}  3i^2
0.5  .5  1/2  ½  \frac12  \dfrac{1}{2}  one half  a half  2^{-1}  \sin(\pi/6)  \cos 60^\circ
2.5  2 1/2  2½  2\frac{1}{2}  two and a half  two point five
3500000  3.5 million  3,500,000  three million five hundred thousand
1/3  0.\overline{3}  \frac{1}{3}
1/3  0.3333333333333333
21  twenty-one  Twenty one.  The answer is 21.  #### 21  **Answer:** 21  Final answer: $21$
50%  50 percent  50\%  fifty percent  50 %
50%  0.5
50%  50
$5  \$5.00  5 dollars  USD 5  5 USD  five dollars  5
-$5  $-5  -5 dollars
5 cm  5cm  5 centimetres  5\text{ cm}  5\,\mathrm{cm}  5
5 m²  5 m^2  5 square meters  5 \text{m}^{2}
60 km/h  60 kilometers per hour  60 kph
20 °C  20°C  20 degrees Celsius  20^\circ C
5m  5 m
3 cm and 4 cm  4 centimeters, 3 centimeters  3, 4
30°, 60°  60 degrees and 30 degrees  30, 60
12 apples  12 Apples.  twelve apples  12
12th  12^{\text{th}}  12
90°  90 degrees  90^{\circ}
90°  \pi/2
1,5  1.5
1,5  5, 1
about 7  approximately 7  ~7  7
\sqrt{8}  2\sqrt2  2√2  sqrt(8)  2^{3/2}  \frac{4}{\sqrt 2}  2*sqrt(2)
\sqrt{3 + 2\sqrt{2}}  1 + \sqrt{2}
2^{100}  1267650600228229401496703205376  4^{50}
120  5!  \binom{10}{3}  \lfloor 120.7 \rfloor  |-120|
3  \log_2 8  \ln e^3  \lceil e \rceil
(x+1)^2  x^2+2x+1  x**2 + 2*x + 1  1 + x(2 + x)  x² + 2x + 1
\sin 2x  2\sin x\cos x  2 sin(x) cos(x)
1  \sin^2 x + \cos^2 x
\frac{x^2-1}{x-1}  x+1
|x-2|  |2-x|  \left| x - 2 \right|
\lceil n/2 \rceil + 1  \lceil (n+2)/2 \rceil
\frac{n!}{(n-1)!}  n
x = 5  x=5.0  5 = x  5
y = 2x + 1  2x - y + 1 = 0  2y = 4x + 2  2x + 1
x^2 + y^2 = 1  y^2 = 1 - x^2
f(x) = 2x + 1  f(t) = 1 + 2t
3 + 4 = 7  7
x > 2  2 < x  2x > 4  -x < -2  x \in (2, \infty)  (2, +∞)
-2 < x < 2  x^2 < 4  |x| < 2  x > -2 and x < 2  \{x \mid -2 < x < 2\}  (-2, 2)
x^2 \le 2  -\sqrt2 \le x \le \sqrt2
x < 1 or x >= 3  x ≥ 3 or x < 1  (-\infty, 1) \cup [3, \infty)
x \ne 0  x != 0  \mathbb{R} \setminus \{0\}
[0, 1] \cup [1, 2)  [0, 2)
x + y < 1  2 > 2x + 2y
\{1, 2, 3\}  {3, 2, 1}  2, 3, 1  1, 2, and 3  3; 1; 2
x = 1 or x = -1  x = \pm 1  x = -1, x = 1  \pm 1  1, -1
a = 1, b = 2  b = 2, a = 1  (a, b) = (1, 2)
(1, 0.5)  \left(1, \frac12\right)  \begin{pmatrix} 1 \\ 1/2 \end{pmatrix}
\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}  [[1, 2], [3, 4]]  \frac12\begin{bmatrix} 2 & 4 \\ 6 & 8 \end{bmatrix}
10^{10^{10}}  10^{ 10^{10} }
B  b  (B)  B)  B.  Option B  \text{(B)}  The answer is (B).  (B) Paris
yes  Yes.  TRUE  **yes**
2027-01-31  January 31, 2027  31 Jan 2027  01/31/2027  31/1/2027  Sunday, the 31st of January 2027
1/2/2027  01/02/2027
3 pm  3:00 PM  15:00  3 p.m.
Paris  paris.  "Paris"  \text{Paris}  The capital is Paris.
The Nile  Nile
2  The length of the room is 2 feet.
18  **Answer: 18**  **The answer is 18.**  <answer>18</answer>  The answer is 18 because 9 * 2 = 18.  She has eighteen eggs.
73  \boxed{073}
$1.5M  1.5 million dollars  1500000
1914-1918  1914 - 1918  1914 to 1918
B  B. Paris  (B) Paris  **B.** Paris  b) Paris  B - Paris  B (Paris)  Paris (B)  Option B is correct
false  No, it does not.  The statement is false.
5:12  5 : 12
5:12  5/12
3:30  3:30 pm
January 31, 2027  The date is January 31, 2027.  2027.01.31
xy-1  -1+xy
xyz+1  1+xyz
\sqrt{4x+4}  2(x+1)^{1/2}
\tanh x  \frac{\sinh x}{\cosh x}
1/2  {1 \over 2}  1/2 (0.5)  1/2 or 0.5
\infty  infinity
\emptyset  no solution  \{\}
\sum_{k=1}^n k  \sum_{k = 1}^{n} k
St. Louis  st. louis
J.K. Rowling  J. K. Rowling
COVID-19  Covid-19
the U.K.  UK
{"a": 1, "b": [2]}  {"b":[2],"a":1}
2 feet  The length of the room is 2 feet.
"""

DIFFERENT = r"""
15  1.5  -15  150  1/5  15!  0.15  51
A  B  AB  BA  the
1/3  0.33  0.333333  0.34
3.14  3.14159  \pi  22/7
1  1.0000000000000001  1 + 10^{-200}  1 + e^{-200}  \cos(10^{-60})  2^{10^{-90}}
10^{100}  10^{100} + 1  10^{100} + \sqrt2  10^{100} + \sqrt3  10^{100}x  (10^{100} + 1)x
10^{10^{10}}  10^{10^{11}}  9^{9^{9^9}}  (10^9)!  1/0  2/0  \infty  -\infty
5 cm  5 m  5 kg  5 cm^2  500 cm  $5  €5  5%  5 apples  5 oranges  5 mW  5 MW  5°C  5°F
1 m  100 cm
5  5 million  5k  5m  5x  5 or more  at least 5  not 5  more than 5  5 squared  5+  5 thousandths  5 \pi  5i  5?
5  It is not 5.  Either 5 or 6.  5 below zero  5 and up  five fifths of it
1,5  5,1  15
007  7  07
555-1234  -679  556-1235  1234-555
3-4  4-5  -1  5 - 6 days
1.2.3  1.2.30  1.23
AB-12  BA-12  ab-12  A1  1A  B12  12B
listen  silent  on  no  ab  ba  cat  act
2020-01-05  2014  2020-05-01  2021-02-05
01/02/2027  02/01/2027  January 2, 2027  January 2027  January 2
2:10  3:15  1/5
2:10 pm  2:10 am
4:2  2:1
x  |x|  \sqrt{x^2}  -x  y  x^2
|x - 50|  50 - x  \max(x, 50)  50
\lfloor x/100 \rfloor  \lfloor x/101 \rfloor
1/2x  x/2  \frac{1}{2x}
\log x  \ln x  \log_2 x
f(x)  f(2x)  2f(x)  g(x)  f'(x)
x = 5  y = 5  x > 5  x \ge 5  x < 5  x \ne 5  x = -5
x + y = 1  1  x + y < 1  x + y > 1  x + y = 2
x = y = 1  x = 1
(1, 2)  (2, 1)  [1, 2]  (1, 2]  [1, 2)  \{1, 2\}  (1, 2, 0)
1, 2, 2  1, 2  1, 1, 2
a = 1, b = 2  a = 2, b = 1  a = 1 or b = 2
\pm 2  2  -2
\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}  \begin{pmatrix} 1 & 3 \\ 2 & 4 \end{pmatrix}
101_2  101_3  5
yes  no  1  0  none  maybe
(A) Paris  (B) Paris  (A) Rome  A or B
Alice has 5.  Bob has 5.  Alice has 6.
1,000-2,000  3,000-4,000  10%-20%  30%-40%  -10%  1.5 - 2.5  3.5 - 4.5  5k-10k  15k-20k  2.5 - 5 mg  7.5 - 10 mg
2  square root of 2  powers of 2  divisible by 2  Anything but 2  I doubt it is 2  Python 2  Tom has 5. Ann has 2.
5  5 twelfths  5 quadrillion  5 grand  5 cm at least  5 with remainder 2  The wrong answer is 5  The answer is 5. Actually, 6.
Answer: A. Lincoln  Answer: A. Einstein  Answer: 5. Part b is 7.  Answer: 5. Part b is 8.
x=\boxed{2}, y=\boxed{3}  x=\boxed{3}, y=\boxed{2}
\boxed{5} million  \boxed{5} thousand  \boxed{5} cm  \boxed{5} kg  x > \boxed{5}  x < \boxed{5}  -\boxed{5}  \boxed{5}\pi
guilty  Nobody is guilty  yes  The opposite is true  A  (A) is incorrect
F(n-1)+F(n-2)  F(2n-3)  f'(2x)  2f'(x)  f^{-1}(x)  x/f  \frac{dy}{dx}  \frac{y}{x}  A^{-1}B  BA^{-1}
\mathbf{a}\times\mathbf{b}  \mathbf{b}\times\mathbf{a}  3d^5 4s^2  4d^5 3s^2
1920 x 1080  1080 x 1920  3 x 4  2 x 6
5 Mbps  5 MBps  CO  Co  a few  few
\sqrt{x^2-10x+25}  5-x  (x^2-10x+25)^{0.5} + 1  6-x
\{\emptyset\}  \emptyset  \{1,\{2\}\}  \{1,2\}
(1,2)  y=1, x=2  \pi n^2  \pi k^2
B, A, C  A, B, C  1, 0, 1, 1  1, 1, 1, 0
Smith, John  John, Smith
getName  getname  get_name
SELECT * FROM t WHERE a = 'X'  SELECT * FROM t WHERE a = 'x'
The answer is yes. A fee applies.  The answer is yes. No fee applies.
\boxed{1} for (a), then \boxed{3}  \boxed{2} for (a), then \boxed{3}
"""


def same(a, b):
    first, second = SameAnswer().group([a, b], Field()).labels
    return first == second


@pytest.mark.parametrize("line", SAME.strip().splitlines())
def test_spellings_of_one_answer_agree(line):
    assert [(a, b) for a, b in combinations(line.split("  "), 2) if not same(a, b)] == []


@pytest.mark.parametrize("line", DIFFERENT.strip().splitlines())
def test_different_answers_stay_apart(line):
    assert [(a, b) for a, b in combinations(line.split("  "), 2) if same(a, b)] == []


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("if x:\n  a\n  b", "if x:\n  a\nb"),
        ("def f():\n  answer: int", "def g():\n  answer: int"),
        ("1\n000", "1000"),
    ],
)
def test_layout_and_code_are_kept(a, b):
    assert not same(a, b)


def test_latex_that_json_damaged_is_mended():
    assert same("\frac{1}{2} \times 4", "2")


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (r"So $x = \boxed{\frac{1}{2}}$.", r"\frac{1}{2}"),
        ("2 + 2 = 4\n#### 4", "4"),
        (r"First \boxed{3}. Final Answer: The final answer is 5", "5"),
        (r"\boxed{1} and \boxed{2}", "1, 2"),
        ("The answer is 3.\nNo, the answer is 4.", None),
        ("There are 4.", None),
    ],
)
def test_a_marked_answer_is_extracted(text, answer):
    assert extract_answer(text) == answer


PIECES = sorted({piece for table in (SAME, DIFFERENT) for piece in table.split()} | set("(){}[]|^_/$"))
answers = st.one_of(st.text(), st.lists(st.sampled_from(PIECES), max_size=5).map(" ".join))


@given(answers, answers)
def test_any_two_texts_compare_the_same_both_ways(a, b):
    assert same(a, b) == same(b, a)
    assert same(a, f" {a}\n")


@given(
    st.fractions(max_denominator=1000),
    st.integers(1, 9),
    st.sampled_from(["{}", "${}$", r"\boxed{{{}}}", "**{}**"]),
)
def test_a_fraction_survives_rewriting(value, factor, dress):
    text = dress.format(rf"\frac{{{value.numerator * factor}}}{{{value.denominator * factor}}}")
    assert same(text, str(value))
    assert not same(text, str(value + 1))


@given(st.lists(st.integers(-9, 9), min_size=1, max_size=4))
def test_a_polynomial_equals_its_expansion_and_nothing_near_it(roots):
    import sympy

    product = sympy.Mul(*(sympy.Symbol("x") - root for root in roots))
    assert same(sympy.latex(product), str(product.expand()))
    assert not same(sympy.latex(product), str(product.expand() + sympy.Rational(1, 10**9)))


def test_hostile_answers_finish_in_a_thread_under_a_memory_cap(tmp_path):
    script = r"""
        import resource, sys
        from concurrent.futures import ThreadPoolExecutor
        from sc_modules.core.answers import Field, SameAnswer

        if sys.platform == "linux":
            resource.setrlimit(resource.RLIMIT_DATA, (500 * 2**20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
        hostile = ["9^" * 200 + "9", "9" + "!" * 900, "(10^{100})!", "(" * 400 + "1" + ")" * 400, "-" * 900 + "1"]
        hostile += [piece * (10**6 // len(piece)) for piece in ("9", "$", r"\boxed{", "a ", "1,", "answer is ")]
        hostile += [f"x{piece * 9000}y{ord(piece[-1])}" for piece in ("\n", " \t", r"\(", r"\[")]
        hostile += ["f(x)=(" * 29 + "1" + ")" * 29, "It is " + "a" * 500 + " b c d @", "1e999999999", "(x+y)^{99999999}", "__import__('pathlib').Path('ran').touch()"]
        with ThreadPoolExecutor() as pool:
            print(len(set(pool.submit(SameAnswer().group, hostile, Field()).result().labels)) == len(hostile))
    """
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)], capture_output=True, text=True, cwd=tmp_path
    )
    assert (done.stdout, done.stderr, list(tmp_path.iterdir())) == ("True\n", "", [])
