SELECT c_mktsegment, count(*) AS line_count, sum(l_quantity) AS quantity
FROM lineitem
JOIN orders ON o_orderkey = l_orderkey
JOIN customer ON c_custkey = o_custkey
WHERE o_orderdate < DATE '2019-07-01' AND c_acctbal > 0
GROUP BY c_mktsegment
