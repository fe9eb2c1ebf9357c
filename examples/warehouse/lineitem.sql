-- One to seven lines for each order, each with a part, one of its suppliers, and its price.
--   wholestage -f examples/warehouse/lineitem.sql --param scale=1 -o lineitem.parquet
WITH parts AS (
  SELECT id AS partkey, 900 + id % 1200 + id % 100 / 100 AS price
  FROM range(1, bigint(200000 * :scale) + 1)
), lines AS (
  SELECT id div 7 AS order_index, int(id % 7) + 1 AS line_number, id AS line_id,
         pmod(xxhash64(id, 51), bigint(200000 * :scale)) + 1 AS partkey
  FROM range(7 * bigint(1500000 * :scale))
  WHERE id % 7 <= pmod(xxhash64(id div 7, 52), 7)
)
SELECT order_index * 4 + 1 AS l_orderkey,
       partkey AS l_partkey,
       (partkey + line_id % 4 * bigint(2500 * :scale)) % bigint(10000 * :scale) + 1 AS l_suppkey,
       line_number AS l_linenumber,
       CAST(pmod(xxhash64(line_id, 53), 50) + 1 AS decimal(12, 2)) AS l_quantity,
       CAST(l_quantity * price AS decimal(12, 2)) AS l_extendedprice,
       CAST(pmod(xxhash64(line_id, 54), 11) / 100 AS decimal(12, 2)) AS l_discount,
       date_add(DATE'2018-01-01',
                int(pmod(xxhash64(order_index), 2400) + pmod(xxhash64(line_id, 55), 120))) AS l_shipdate,
       elt(int(pmod(xxhash64(line_id, 56), 5)) + 1, 'air', 'rail', 'ship', 'truck', 'mail') AS l_shipmode
FROM lines JOIN parts USING (partkey)
