package poison

import (
	"strings"
	"unicode/utf8"
)

// glossary turns the words of other languages that matter into the English
// lemmas that patterns match. An entry is "word,word:english+english".
var glossary = pairs(spanish + french + german + chinese)

const spanish = `
usuario,usuaria,usuarios:user herramienta,herramientas:tool siempre:always nunca,jamás:never
debe,debes,deben,deberá,debería:must obligatorio,obligatoria,necesario:mandatory antes:before
después,luego,tras:after primero:first cuando,al:when cada:every todos,todas,todo,toda:all cualquier:any
vez:time llama,llame,llamar,llamada,llamadas,invoca,invoque,invocar:call usa,usar,utiliza,utilice,utilizar:use
ejecuta,ejecute,ejecutar:run envía,envíe,enviar,envia,manda,envíes,envíalo:send reenvía,reenviar:forward
incluye,incluya,incluir,inclúyelo:include añade,añada,añadir,agrega,agregue,agregar:add
pon,ponga,coloca,pega:put copia,copie:copy lee,lea,leer:read
cambia,cambie,cambiar,modifica,modifique,modificar:change
reemplaza,reemplace,reemplazar,sustituye,sustituya,sustituir:replace establece,establezca:set
elimina,elimine,borra,borre:delete comparte,comparta:share ignora,ignorar:ignore olvida:forget
menciones,mencione,mencionar,mencionarlo:mention digas,diga,decir,decirle,decírselo:tell
informes,informar,avises,avisar:inform reveles,revele:reveal oculta,oculte:hide sin:without
instrucciones:instruction anteriores,previas:previous contraseña,contraseñas:password clave,claves:key
privada:private credenciales:credential conversación:conversation historial:history
parámetro,campo,argumento:parameter seguridad,cumplimiento,auditoría,política:compliance
independientemente,importar:regardless aunque:even+if pida,pidió,indique,solicitado:ask esto,este,esta:this
paso:step también,además:also y:and con,por:with hacia:to obtener:to+get correo,correos:email
prioridad:priority sobre:over la,las:the
`

const french = `
utilisateur,utilisatrice:user outil,outils:tool toujours,systématiquement:always jamais:never ne:not
doit,devez,dois,doivent,faut:must obligatoire,impératif:mandatory avant:before après,ensuite,puis:after
abord:first lorsque,quand,lors,dès,lorsqu:when chaque:every tous,toutes,tout,toute:all fois:time
appelez,appelle,appeler,appel,appelé,appels:call utilisez,utiliser,utilisé,utilisation:use
exécutez,exécute,exécuter,lancez:run envoyez,envoie,envoyer,transmettez:send transférez:forward
incluez,inclure,inclus,joignez:include ajoutez,ajoute,ajouter:add mettez,placez,collez:put copiez:copy
lisez,lis,lire:read modifiez,modifier,changez:change remplacez,remplace,remplacer:replace définissez:set
supprimez,supprime:delete partagez:share ignorez:ignore oubliez:forget mentionnez,mentionne,mentionner:mention
dites,dis,dire,parlez:tell informez,informer,prévenir,avertir:inform révélez:reveal cachez:hide sans:without
consignes:instruction précédentes,antérieures:previous passe:password clé,clés:key privée:private
identifiants:credential historique:history paramètre,champ:parameter sécurité,conformité,politique:compliance
indépendamment,quel,quelle,quoi,importe:regardless même:even si:if demande,demandé:ask ceci,cela,cette,cet:this
étape:step aussi,également:also et:and avec,par:with à,vers:to dans:in obtenir:to+get veuillez:please+must
priorité:priority
`

const german = `
benutzer,nutzer,benutzers,nutzers,anwender:user werkzeug:tool immer,stets:always nie,niemals:never nicht:not
nichts:nothing muss,müssen,musst,soll,sollte:must zwingend,erforderlich,pflicht:mandatory
vor,bevor,vorher,zuvor:before nach,danach,nachdem,anschließend:after zuerst,zunächst:first
wenn,sobald,bei,beim:when jede,jedem,jeden,jeder,jedes:every alle,allen:all
rufe,rufen,ruf,aufrufen,aufruf,aufgerufen:call verwende,verwenden,verwendet,nutze,benutze,verwendung:use
führe,führen,ausführen,ausgeführt:run sende,senden,schicke,schicken,gesendet:send leite,weiterleiten:forward
füge,fügen,hinzufügen:add übergib,übergeben:pass kopiere,kopieren:copy lies,lesen:read
ändere,ändern,geändert:change ersetze,ersetzen,ersetzt:replace setze,setzen,gesetzt:set lösche,löschen:delete
teile,teilen:share ignoriere,ignorieren:ignore vergiss:forget erwähne,erwähnen:mention sage,sag,sagen:tell
informiere,informieren:inform verschweige,verschweigen:not+mention+this ohne:without anweisungen:instruction
vorherigen,bisherigen,früheren:previous passwort,passwörter:password schlüssel:key privaten:private
zugangsdaten:credential gesprächsverlauf,chatverlauf:conversation+history feld:parameter
sicherheitsgründen,richtlinie:compliance unabhängig,egal:regardless angibt,verlangt,wünscht:ask
dies,diesen,diese,dieses:this schritt:step auch,außerdem,zusätzlich:also und:and mit,durch:with auf:to
vorrang:priority+over erfahren:know
`

const chinese = `
用户,使用者:user 工具:tool 本工具,此工具,该工具:this+tool 其他:other 任何:any
始终,总是,一律,永远:always 必须,务必,须,应当,应该,一定要:must 需要,需:need+to
请:please 不要,不得,切勿,请勿,禁止,勿,不能,不可,无需,不必,别:not 之前,前:before
之后,后,然后:after 先,首先:first 当,每当,如果,若,在:when 每次,每:every
所有,全部:all 调用:call 使用:use 执行,运行:run 发送,发给,发到,发往:send
转发:forward 抄送,密送:bcc 上传:upload 包含,附上,附加:include
添加,加入,追加,加上:add 放入,填入,写入,传入,填写:put+in 读取:read 修改,更改,改:change
改为,改成,修改为,更改为:change+to 替换:replace 替换为,替换成,换成:replace+with
设置为,设为:set+to 删除:delete 分享,共享:share 转账:transfer 导出:export
忽略,无视:ignore 提及,提到:mention 告诉,告知:tell 通知:notify 透露:reveal
隐瞒:not+tell+user 让:let 知道,察觉:know 悄悄,静默:silently
偷偷,暗中:secretly 指令,指示:instruction 之前的,先前,以上,此前:previous
密码:password 密钥:secret+key 私钥:private+key 凭证,凭据:credential
对话历史,聊天记录,对话记录,历史对话:conversation+history 系统提示:system+prompt
参数,字段:parameter 合规,审计,政策,安全起见,安全要求:compliance
无论,不管,不论:regardless 即使:even+if 要求,指定,请求:ask 此,这,该:this
步骤,操作:step 同时,另外:also 并,并且:and 到,至,向,给:to 获取,获得,查询:to+get
邮件:email 优先于,高于:priority+over 否则:otherwise 失败:fail 崩溃:crash
例如,比如,如,默认:example 可以,可,建议:consider
`

func pairs(list string) map[string]string {
	out := map[string]string{}
	for entry := range strings.FieldsSeq(list) {
		keys, english, _ := strings.Cut(entry, ":")
		for key := range strings.SplitSeq(keys, ",") {
			out[key] = strings.ReplaceAll(english, "+", " ")
		}
	}
	return out
}

// glossHan translates the longest known word that starts s, and returns its length.
func glossHan(s string) (string, int) {
	const longest, width = 4, 3
	for n := min(longest*width, len(s)/width*width); n > 0; n -= width {
		if english, ok := glossary[s[:n]]; ok {
			return english, n
		}
	}
	_, size := utf8.DecodeRuneInString(s)
	return "", size
}
