SELECT n_name, p_type, sum(l_extendedprice) AS revenue
FROM lineitem
JOIN part ON p_partkey = l_partkey
JOIN supplier ON s_suppkey = l_suppkey
JOIN nation ON n_nationkey = s_nationkey
WHERE p_size < 10
GROUP BY n_name, p_type
