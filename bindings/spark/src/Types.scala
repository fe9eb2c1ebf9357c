package wholestage.spark

import scala.reflect.ClassTag

import org.apache.spark.sql.catalyst.expressions.{Cast, Expression, Literal}
import org.apache.spark.sql.catalyst.util.{ArrayData, MapData}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types._

/** Inspects the scalar types and values inside arrays, maps and structs. */
private object Types {
  def contains[T](dataType: DataType)(implicit tag: ClassTag[T]): Boolean =
    exists(dataType)(tag.runtimeClass.isInstance)

  def exists(dataType: DataType)(predicate: DataType => Boolean): Boolean =
    getChildren(dataType).fold(predicate(dataType))(_.exists(exists(_)(predicate)))

  /** Whether `e` is a cast that applies one of the (source, target) `conversions` at any depth. */
  def casts(e: Expression)(conversions: PartialFunction[(DataType, DataType), Boolean]): Boolean = {
    def matches(source: DataType, target: DataType): Boolean =
      (getChildren(source), getChildren(target)) match {
        case (Some(sources), Some(targets)) => sources.lazyZip(targets).exists(matches)
        case (Some(sources), None) => sources.exists(matches(_, target))
        case _ => conversions.lift((source, target)).contains(true)
      }
    e.isInstanceOf[Cast] && matches(e.children.head.dataType, e.dataType)
  }

  /** The non-NULL scalar values of a literal. */
  def getScalars(literal: Literal): Seq[Any] = {
    def flatten(value: Any, dataType: DataType): Seq[Any] = (value, dataType) match {
      case (null, _) => Nil
      case (array: ArrayData, ArrayType(element, _)) =>
        array.toSeq[Any](element).flatMap(flatten(_, element))
      case (map: MapData, MapType(key, item, _)) =>
        flatten(map.keyArray(), ArrayType(key)) ++ flatten(map.valueArray(), ArrayType(item))
      case (row: InternalRow, struct: StructType) =>
        row.toSeq(struct).lazyZip(struct.map(_.dataType)).flatMap(flatten)
      case _ => Seq(value)
    }
    flatten(literal.value, literal.dataType)
  }

  private def getChildren(dataType: DataType): Option[Seq[DataType]] = Some(dataType).collect {
    case ArrayType(element, _) => Seq(element)
    case MapType(key, value, _) => Seq(key, value)
    case struct: StructType => struct.map(_.dataType)
  }
}
