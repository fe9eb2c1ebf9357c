SELECT count(*) AS row_count, count(o_orderkey) AS order_count, count(c_custkey) AS customer_count
FROM orders FULL JOIN (SELECT * FROM customer WHERE c_acctbal > 2000) AS rich ON o_custkey = c_custkey
