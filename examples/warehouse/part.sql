-- 200,000 parts for each unit of scale.
--   wholestage -f examples/warehouse/part.sql --param scale=1 -o part.parquet
SELECT id AS p_partkey,
       lower(randstr(20, 21)) AS p_name,
       'Brand ' || uniform(10, 35, 22) AS p_brand,
       elt(uniform(1, 6, 23), 'tin', 'nickel', 'brass', 'steel', 'copper') AS p_type,
       uniform(1, 51, 24) AS p_size,
       CAST(900 + id % 1200 + id % 100 / 100 AS decimal(12, 2)) AS p_retailprice
FROM range(1, bigint(200000 * :scale) + 1)
